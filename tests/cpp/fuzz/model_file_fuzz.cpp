// A libFuzzer target. Any body of a model file must be refused, or else score rows without a fault.
#include "fuzz/model_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  hb::LoadAndScore({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
