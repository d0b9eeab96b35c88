#include "convert_settings.h"
#include "train/renew_leaves.h"

// The `forest` and the objective's `parameters`, with their values fitted again.
// [[Rcpp::export(rng = false)]]
Rcpp::List engine_renew_leaves(SEXP forest, std::vector<double> parameters, const Rcpp::List& source,
                               const Rcpp::List& targets, const Rcpp::List& settings, double keep, int threads) {
  const hb::InterruptScope interruptible(hb::r::CheckInterrupt);
  const hb::Context host{hb::Context::kCpu, threads};
  const hb::BoostSettings read = hb::r::AsSettings(settings);
  hb::Forest renewed = hb::CopyOf(hb::r::AsForest(forest));
  hb::RenewLeaves(host, hb::r::AsSource(source, host), hb::r::AsTargets(targets, read.options.outputs), read, keep,
                  &renewed, &parameters);
  return Rcpp::List::create(Rcpp::_["forest"] = hb::r::FromForest(renewed), Rcpp::_["parameters"] = parameters);
}
