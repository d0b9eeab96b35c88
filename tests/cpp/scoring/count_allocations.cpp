// Prints the allocations that loading a model makes, and then those of scoring one row in each of the three ways. It
// replaces operator new, so it is a program of its own. test-io-model-file.R runs it.
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "scoring/histboost.h"

namespace {

int allocations = 0;

}  // namespace

void* operator new(size_t bytes) {
  ++allocations;
  return malloc(bytes);
}

void operator delete(void* pointer) noexcept { free(pointer); }
void operator delete(void* pointer, size_t /*bytes*/) noexcept { free(pointer); }

int main(int /*argc*/, char** argv) {
  histboost_model* model = histboost_load(argv[1]);
  histboost_scorer* scorer = histboost_scorer_new(model, HISTBOOST_RESPONSE);
  const int32_t columns = histboost_column_count(model);
  const std::vector<double> values(columns, 1);
  const std::vector<const char*> labels(columns, "a label too long to fit inside a string");
  std::vector<double> out(histboost_output_count(model, HISTBOOST_RESPONSE));
  const int64_t starts[] = {0, 1};
  const int32_t first_column = 0;

  const int before = allocations;
  const int status = histboost_score_dense(scorer, values.data(), 1, columns, out.data()) |
                     histboost_score_labelled(scorer, values.data(), labels.data(), 1, columns, out.data()) |
                     histboost_score_sparse(scorer, starts, &first_column, values.data(), 1, out.data());
  printf("%d\n%d\n", before, allocations - before);
  return status;
}
