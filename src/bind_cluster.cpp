#include "convert.h"
#include "runtime/collective.h"
#include "runtime/mpi.h"

namespace {

Rcpp::List AsRawVectors(const std::vector<std::vector<uint8_t>>& parts) {
  Rcpp::List vectors(parts.size());
  for (R_xlen_t i = 0; i < vectors.size(); ++i) vectors[i] = Rcpp::RawVector(parts[i].begin(), parts[i].end());
  return vectors;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_mpi_start(const std::vector<std::string>& libraries) {
  hb::mpi::Start(libraries);
  return Rcpp::List::create(Rcpp::_["rank"] = hb::mpi::Rank(), Rcpp::_["size"] = hb::mpi::Size());
}

// [[Rcpp::export(rng = false)]]
std::string engine_mpi_obstacle() { return hb::mpi::Obstacle(); }

// [[Rcpp::export(rng = false)]]
void engine_mpi_timeout(double seconds) { hb::mpi::SetTimeout(seconds); }

// [[Rcpp::export(rng = false)]]
void engine_mpi_leave(const Rcpp::RawVector& complaint) { hb::LeaveProcesses({complaint.begin(), complaint.end()}); }

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_gather(const Rcpp::RawVector& bytes) {
  return AsRawVectors(hb::GatherBytes(bytes.begin(), bytes.size()));
}

// [[Rcpp::export(rng = false)]]
bool engine_stopped_by_others() { return hb::WasStoppedByOthers(); }

// [[Rcpp::export(rng = false)]]
Rcpp::List engine_end_shared_job(const Rcpp::RawVector& complaint) {
  return AsRawVectors(hb::EndDistributedJob({complaint.begin(), complaint.end()}));
}

// For tests and benchmarks.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector engine_traffic() {
  const hb::Traffic traffic = hb::TakeTraffic();
  return Rcpp::NumericVector::create(Rcpp::_["exchanges"] = traffic.exchanges, Rcpp::_["bytes"] = traffic.bytes);
}
