// A loaded MPI library. Its functions are the standard's, but its handles and constants follow one of two binary
// interfaces: Open MPI's (libmpi.so.40), or MPICH's (libmpi.so.12), which Intel's and Cray's MPI share.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace hb::mpi {

enum class Reduction : uint8_t { kSum, kMaximum, kBitwiseOr };

// Each function throws if MPI reports an error.
class Library {
 public:
  // As Start() in mpi.h chooses it.
  static std::unique_ptr<Library> Load(const std::vector<std::string>& files);

  virtual ~Library() = default;

  bool WasInitialised() const { return Flag("MPI_Initialized"); }
  bool WasFinalised() const { return Flag("MPI_Finalized"); }
  virtual void Initialise() = 0;
  virtual void Finalise() = 0;

  // Makes a communicator of all the processes. It keeps our calls apart from another package's, and returns errors.
  virtual void Join(int* rank, int* size) = 0;

  // One operation can be under way at a time. Its buffer must last until IsDone().
  virtual void StartReduction(Reduction reduction, int64_t* values, int count) = 0;
  virtual void StartBroadcast(void* bytes, int count, int from_rank) = 0;
  virtual bool IsDone() = 0;

 private:
  virtual bool Flag(const char* function) const = 0;
};

}  // namespace hb::mpi
