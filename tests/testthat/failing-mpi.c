/* An MPI with MPICH's binary interface whose every exchange fails. As in a real one, a failure ends the process unless
 * the communicator was told to return errors. */
#include <stdlib.h>
#include <string.h>

enum { kErrorsReturn = 0x54000001 };
static int returns_errors = 0;

static int give(int* to, int value) {
  *to = value;
  return 0;
}

int MPIR_Dup_fn(void) { return 0; }
int MPI_Initialized(int* flag) { return give(flag, 1); }
int MPI_Finalized(int* flag) { return give(flag, 0); }
int MPI_Comm_dup(int processes, int* copy) { return give(copy, processes + 1); }
int MPI_Comm_rank(int processes, int* rank) { return give(rank, 0); }
int MPI_Comm_size(int processes, int* size) { return give(size, 2); }
int MPI_Comm_set_errhandler(int processes, int handler) { return give(&returns_errors, handler == kErrorsReturn); }

int MPI_Error_string(int status, char* text, int* length) {
  return give(length, (int)strlen(strcpy(text, "The link is down")));
}

int MPI_Iallreduce(void* from, void* to, int count, int type, int reduction, int processes, int* request) {
  if (!returns_errors) abort();
  return 15;
}
