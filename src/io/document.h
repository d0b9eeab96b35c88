// The container of a model file: nested lists of typed arrays, behind a header with a version and a checksum.
// docs/model-file.md gives the layout.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace hb {

[[noreturn]] void FailDamagedFile(std::string_view part);

struct Value {
  enum class Logical : int32_t {};
  using Text = std::optional<std::string>;  // Empty if it is missing.
  struct List {
    std::vector<std::string> names;  // One for each item, or none.
    std::vector<Value> items;
  };

  // The index is the type's code in the file.
  std::variant<std::monostate, std::vector<Logical>, std::vector<int32_t>, std::vector<double>, std::vector<uint8_t>,
               std::vector<Text>, List>
      data;

  // All of these throw if the value has another type.
  const std::vector<Value>& Items() const { return As<List>().items; }
  const Value* Find(std::string_view name) const;
  const Value& operator[](std::string_view name) const;
  std::vector<std::string> Strings() const;
  std::string String() const { return Single(Strings()); }

  template <class T>
  const std::vector<T>& Array() const {
    return As<std::vector<T>>();
  }

  template <class T>
  T Number() const {
    return Single(Array<T>());
  }

 private:
  template <class T>
  const T& As() const {
    if (!std::holds_alternative<T>(data)) FailDamagedFile("a field has the wrong type");
    return std::get<T>(data);
  }

  template <class T>
  static T Single(const std::vector<T>& values) {
    if (values.size() != 1) FailDamagedFile("a field has the wrong length");
    return values[0];
  }
};

std::string WriteDocument(const Value& root);

// Both throw unless the document is whole. They take memory in proportion to its size, whatever it claims to hold.
Value ReadDocument(std::string_view bytes);
Value ReadDocumentFile(const std::string& path);

uint32_t Crc32(std::string_view bytes);

}  // namespace hb
