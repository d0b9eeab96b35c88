#include "runtime/mpi_library.h"

#include <array>
#include <type_traits>

#include "runtime/error.h"
#include "runtime/portable.h"
#include "runtime/system.h"

namespace hb::mpi {
namespace {

template <class Handle>
struct Constants {
  Handle world;
  Handle errors_return;
  Handle byte;
  Handle int64;
  std::array<Handle, 3> reductions;
  void* in_place;
  void* ignored_status;
};

void* Symbol(void* library, const char* name) {
  void* found = os::FindSymbol(library, name);
  if (found == nullptr) Fail("The MPI library has no ", name, ". Use Open MPI 4 or later, or MPICH 3.1 or later.");
  return found;
}

// A handle is a pointer, and a predefined one is the address of a symbol.
Constants<void*> OfOpenMpi(void* library) {
  const auto at = [&](const char* name) { return Symbol(library, name); };
  return {at("ompi_mpi_comm_world"),
          at("ompi_mpi_errors_return"),
          at("ompi_mpi_byte"),
          at("ompi_mpi_int64_t"),
          {at("ompi_mpi_op_sum"), at("ompi_mpi_op_max"), at("ompi_mpi_op_bor")},
          BitCast<void*>(intptr_t{1}),
          nullptr};
}

// A handle is an int.
Constants<int> OfMpich() {
  return {0x44000000,
          0x54000001,
          0x4c00010d,
          0x4c00083a,
          {0x58000003, 0x58000001, 0x58000008},
          BitCast<void*>(intptr_t{-1}),
          BitCast<void*>(intptr_t{1})};
}

template <class Handle>
class LibraryWith final : public Library {
 public:
  LibraryWith(void* library, const Constants<Handle>& constants) : library_(library), constants_(constants) {}

  void Initialise() override {
    constexpr int kThreadFunneled = 1;
    // MPICH's launcher reports a dead process with SIGUSR1, on which R would save its workspace and quit.
    if constexpr (std::is_integral_v<Handle>) os::IgnoreUserSignal();
    int provided = 0;
    Call("MPI_Init_thread", static_cast<int*>(nullptr), static_cast<char***>(nullptr), kThreadFunneled, &provided);
  }

  void Finalise() override { Call("MPI_Finalize"); }

  void Join(int* rank, int* size) override {
    Call("MPI_Comm_dup", constants_.world, &processes_);
    Call("MPI_Comm_set_errhandler", processes_, constants_.errors_return);
    Call("MPI_Comm_rank", processes_, rank);
    Call("MPI_Comm_size", processes_, size);
  }

  void StartReduction(Reduction reduction, int64_t* values, int count) override {
    Call("MPI_Iallreduce", constants_.in_place, static_cast<void*>(values), count, constants_.int64,
         constants_.reductions[static_cast<size_t>(reduction)], processes_, &request_);
  }

  void StartBroadcast(void* bytes, int count, int from_rank) override {
    Call("MPI_Ibcast", bytes, count, constants_.byte, from_rank, processes_, &request_);
  }

  bool IsDone() override {
    int is_done = 0;
    Call("MPI_Test", &request_, &is_done, constants_.ignored_status);
    return is_done != 0;
  }

 private:
  bool Flag(const char* function) const override {
    int flag = 0;
    Call(function, &flag);
    return flag != 0;
  }

  template <class... Arguments>
  int Status(const char* name, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(Symbol(library_, name))(arguments...);
  }

  template <class... Arguments>
  void Call(const char* name, Arguments... arguments) const {
    const int status = Status(name, arguments...);
    if (status == 0) return;
    std::array<char, 4096> text{};
    int length = 0;
    Status("MPI_Error_string", status, text.data(), &length);
    Fail(name, " failed: ", text.data(), ".");
  }

  void* library_;
  Constants<Handle> constants_;
  Handle processes_{};
  Handle request_{};
};

void* Open(const std::vector<std::string>& files) {
  // Another package may have loaded one, and a process cannot have two.
  for (const std::string& file : files) {
    if (void* library = os::LoadedLibrary(file)) return library;
  }
  std::string first_obstacle;
  for (const std::string& file : files) {
    std::string obstacle;
    if (void* library = os::OpenLibrary(file, &obstacle)) return library;
    if (first_obstacle.empty()) first_obstacle = obstacle;
  }
  Fail("MPI could not be loaded (", first_obstacle, "). Install Open MPI or MPICH, as with `apt-get install ",
       "openmpi-bin`, `conda install -c conda-forge openmpi` or `module load openmpi`, or set HISTBOOST_MPI_LIBRARY ",
       "to its libmpi.so.40 or libmpi.so.12. histboost need not be reinstalled.");
}

}  // namespace

std::unique_ptr<Library> Library::Load(const std::vector<std::string>& files) {
  void* library = Open(files);
  if (os::FindSymbol(library, "ompi_mpi_comm_world") != nullptr)
    return std::make_unique<LibraryWith<void*>>(library, OfOpenMpi(library));
  // MPICH's mpi.h needs this function for MPI_COMM_DUP_FN, so every library with its interface exports it.
  if (os::FindSymbol(library, "MPIR_Dup_fn") == nullptr)
    Fail("The MPI library has neither Open MPI's binary interface nor MPICH's. Check HISTBOOST_MPI_LIBRARY.");
  return std::make_unique<LibraryWith<int>>(library, OfMpich());
}

}  // namespace hb::mpi
