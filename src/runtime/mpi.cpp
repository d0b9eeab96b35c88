#include "runtime/mpi.h"

#include <chrono>
#include <cstdlib>
#include <thread>

#include "runtime/error.h"
#include "runtime/mpi_library.h"
#include "runtime/portable.h"
#include "runtime/system.h"

namespace hb::mpi {
namespace {

using Seconds = std::chrono::duration<double>;

// Long arrays are sent in pieces of so many words, each with a timeout of its own.
constexpr int64_t kPieceWords = int64_t{1} << 20;

// MPI makes progress only while it is polled. So a process spins while data move, and sleeps when it waits for others.
constexpr Seconds kSpinForData{1};
constexpr Seconds kSpinForOthers{0.005};

struct Session {
  std::unique_ptr<Library> library;
  int64_t owner = os::ProcessId();
  bool started_here = false;
  int rank = 0;
  int size = 1;
  std::string why_ended;
  // A signal can make R quit, and so leave the cluster, from within an exchange.
  bool is_exchanging = false;
  // An operation that is given up cannot be cancelled, so MPI never sees a buffer that could be freed.
  std::vector<int64_t> piece = std::vector<int64_t>(kPieceWords);
};

// Never destroyed, for the same reason.
Session* session = nullptr;
double timeout = kInfinity;

void Await(Seconds spin) {
  const auto start = std::chrono::steady_clock::now();
  while (!session->library->IsDone()) {
    const Seconds waited = std::chrono::steady_clock::now() - start;
    if (waited.count() > timeout) {
      Fail("The other MPI processes did not answer for ", timeout, " seconds, so one has died or lost its link. ",
           "If it was only slow, raise options(histboost.mpi_timeout).");
    }
    if (waited < spin) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(Min(waited / 64, Seconds(0.01)));
    }
  }
}

// start(piece, bytes) begins the operation on each piece in turn.
template <class Start>
void Exchange(void* data, int64_t bytes, Seconds spin, Start start) {
  if (!IsRunning()) Fail(Obstacle());
  session->is_exchanging = true;
  try {
    for (int64_t first = 0; first < bytes; first += 8 * kPieceWords) {
      const int64_t length = Min(8 * kPieceWords, bytes - first);
      memcpy(session->piece.data(), static_cast<char*>(data) + first, length);
      start(session->piece.data(), static_cast<int>(length));
      Await(spin);
      memcpy(static_cast<char*>(data) + first, session->piece.data(), length);
    }
  } catch (const Error& error) {
    session->why_ended = std::string(error.what()) + " Start the job again; it resumes from any checkpoint.";
    Fail(session->why_ended);
  }
  session->is_exchanging = false;
}

void Reduce(Reduction reduction, void* words, int64_t count, Seconds spin = kSpinForData) {
  Exchange(words, 8 * count, spin,
           [&](int64_t* piece, int bytes) { session->library->StartReduction(reduction, piece, bytes / 8); });
}

// Only signed words are sent. Flipping the top bit gives them the order of the unsigned ones.
void UnsignedMaximum(uint64_t* values, int64_t count, Seconds spin) {
  const auto flip = [&] {
    for (int64_t i = 0; i < count; ++i) values[i] ^= uint64_t{1} << 63;
  };
  flip();
  Reduce(Reduction::kMaximum, values, count, spin);
  flip();
}

// It runs as the process exits, after every other package has had its turn to use or finalise MPI.
void FinaliseIfStillRunning() {
  try {
    if (session->owner == os::ProcessId() && !session->library->WasFinalised()) session->library->Finalise();
  } catch (const Error&) {  // There is no one left to tell.
  }
}

}  // namespace

void Start(const std::vector<std::string>& libraries) {
  if (session == nullptr) {
    auto started = std::make_unique<Session>();
    Library& library = *(started->library = Library::Load(libraries));
    if (!library.WasFinalised()) {
      started->started_here = !library.WasInitialised();
      if (started->started_here) library.Initialise();
      library.Join(&started->rank, &started->size);
    }
    session = started.release();
  }
  if (!IsRunning()) Fail(Obstacle());
}

std::string Obstacle() {
  if (session == nullptr) return "MPI is not running in this process. Call hb_mpi() first.";
  if (session->owner != os::ProcessId()) return "MPI cannot be used in a forked process.";
  if (!session->why_ended.empty()) return session->why_ended;
  if (session->is_exchanging) return "An exchange between the MPI processes was cut short.";
  if (session->library->WasFinalised())
    return "Another package has finalised MPI, which cannot start twice in one process. Let it do so after the last "
           "fit.";
  return "";
}

void Stop() {
  session->why_ended = "MPI has ended.";
  if (session->started_here) std::atexit(FinaliseIfStillRunning);
}

int Rank() { return session->rank; }

int Size() { return session->size; }

void SetTimeout(double seconds) { timeout = seconds; }

void Sum(int64_t* values, int64_t count) { Reduce(Reduction::kSum, values, count); }

void Maximum(uint64_t* values, int64_t count) { UnsignedMaximum(values, count, kSpinForData); }

void BitwiseOr(uint64_t* values, int64_t count) { Reduce(Reduction::kBitwiseOr, values, count); }

void MaximumWithBackoff(uint64_t* values, int count) { UnsignedMaximum(values, count, kSpinForOthers); }

void Broadcast(void* bytes, int64_t count, int from_rank) {
  Exchange(bytes, count, kSpinForData,
           [&](int64_t* piece, int length) { session->library->StartBroadcast(piece, length, from_rank); });
}

}  // namespace hb::mpi
