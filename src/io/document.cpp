#include "io/document.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "runtime/error.h"

namespace hb {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "Numbers are copied to and from the file as they are.");

// A transfer as text would change the line endings or the first byte.
constexpr std::string_view kSignature("\x89HBM\r\n\x1a\n", 8);
constexpr uint32_t kVersion = 1;
constexpr size_t kHeaderBytes = 24;
constexpr int kDeepestNesting = 200;
constexpr uint32_t kMissingText = 0xffffffff;

struct Writer {
  std::string bytes;

  template <class T>
  void Put(T number) {
    bytes.append(reinterpret_cast<const char*>(&number), sizeof(T));
  }

  void PutText(const Value::Text& text) {
    Put(text ? static_cast<uint32_t>(text->size()) : kMissingText);
    if (text) bytes += *text;
  }

  void PutValue(const Value& value) {
    Put(static_cast<uint8_t>(value.data.index()));
    std::visit(*this, value.data);
  }

  void operator()(std::monostate /*nothing*/) {}

  template <class T>
  void operator()(const std::vector<T>& array) {
    Put<uint64_t>(array.size());
    if (!array.empty()) bytes.append(reinterpret_cast<const char*>(array.data()), array.size() * sizeof(T));
  }

  void operator()(const std::vector<Value::Text>& texts) {
    Put<uint64_t>(texts.size());
    for (const Value::Text& text : texts) PutText(text);
  }

  void operator()(const Value::List& list) {
    Put<uint64_t>(list.items.size());
    Put<uint8_t>(list.names.empty() ? 0 : 1);
    for (size_t k = 0; k < list.items.size(); ++k) {
      if (!list.names.empty()) PutText(list.names[k]);
      PutValue(list.items[k]);
    }
  }
};

// No count is trusted: an array grows only as its bytes are found.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Rest() const { return rest_; }

  std::string_view TakeBytes(uint64_t count, size_t size = 1) {
    if (count > rest_.size() / size) FailDamagedFile("it is cut short");
    const std::string_view taken = rest_.substr(0, count * size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  template <class T>
  T Take() {
    T number;
    memcpy(&number, TakeBytes(sizeof(T)).data(), sizeof(T));
    return number;
  }

  Value TakeValue(int depth) {
    if (depth > kDeepestNesting) FailDamagedFile("its lists are nested too deeply");
    switch (Take<uint8_t>()) {
      case 0:
        return {};
      case 1:
        return {TakeArray<Value::Logical>()};
      case 2:
        return {TakeArray<int32_t>()};
      case 3:
        return {TakeArray<double>()};
      case 4:
        return {TakeArray<uint8_t>()};
      case 5:
        return {TakeTexts()};
      case 6:
        return {TakeList(depth)};
      default:
        FailDamagedFile("a value has an unknown type");
    }
  }

 private:
  template <class T>
  std::vector<T> TakeArray() {
    const std::string_view bytes = TakeBytes(Take<uint64_t>(), sizeof(T));
    std::vector<T> array(bytes.size() / sizeof(T));
    if (!array.empty()) memcpy(array.data(), bytes.data(), bytes.size());
    return array;
  }

  Value::Text TakeText() {
    const auto size = Take<uint32_t>();
    if (size == kMissingText) return std::nullopt;
    const std::string_view text = TakeBytes(size);
    if (text.find('\0') != std::string_view::npos) FailDamagedFile("a text has a zero byte");
    return std::string(text);
  }

  std::vector<Value::Text> TakeTexts() {
    std::vector<Value::Text> texts;
    for (auto left = Take<uint64_t>(); left > 0; --left) texts.push_back(TakeText());
    return texts;
  }

  Value::List TakeList(int depth) {
    Value::List list;
    const auto count = Take<uint64_t>();
    const bool has_names = Take<uint8_t>() != 0;
    while (list.items.size() < count) {
      if (has_names) list.names.push_back(TakeText().value_or(""));
      list.items.push_back(TakeValue(depth + 1));
    }
    return list;
  }

  std::string_view rest_;
};

struct Header {
  uint32_t checksum;
  uint64_t body_bytes;
};

Header TakeHeader(Reader* reader) {
  if (reader->Rest().substr(0, kSignature.size()) != kSignature)
    Fail("The file is not a histboost model file. Write one with hb_save(), and copy it as binary data.");
  reader->TakeBytes(kSignature.size());
  const auto version = reader->Take<uint32_t>();
  if (version == 0) FailDamagedFile("it has no version");
  if (version > kVersion)
    Fail("The model file has version ", version, ", and this histboost reads up to ", kVersion, ". Upgrade histboost.");
  return {reader->Take<uint32_t>(), reader->Take<uint64_t>()};
}

}  // namespace

void FailDamagedFile(std::string_view part) { Fail("The model file is damaged: ", part, ". Copy or save it again."); }

const Value* Value::Find(std::string_view name) const {
  const List& list = As<List>();
  const auto found = std::find(list.names.begin(), list.names.end(), name);
  return found == list.names.end() ? nullptr : &list.items[found - list.names.begin()];
}

const Value& Value::operator[](std::string_view name) const {
  const Value* found = Find(name);
  if (found == nullptr) FailDamagedFile("it lacks the field '" + std::string(name) + "'");
  return *found;
}

std::vector<std::string> Value::Strings() const {
  std::vector<std::string> strings;
  for (const Text& text : Array<Text>()) {
    if (!text) FailDamagedFile("a text is missing");
    strings.push_back(*text);
  }
  return strings;
}

uint32_t Crc32(std::string_view bytes) {
  std::array<uint32_t, 256> remainders{};
  for (uint32_t byte = 0; byte < remainders.size(); ++byte) {
    uint32_t remainder = byte;
    for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1) ^ ((remainder & 1) != 0 ? 0xedb88320 : 0);
    remainders[byte] = remainder;
  }
  uint32_t crc = 0xffffffff;
  for (const char byte : bytes) crc = remainders[(crc ^ static_cast<uint8_t>(byte)) & 0xff] ^ (crc >> 8);
  return ~crc;
}

std::string WriteDocument(const Value& root) {
  Writer body;
  body.PutValue(root);
  Writer file{std::string(kSignature)};
  file.Put(kVersion);
  file.Put(Crc32(body.bytes));
  file.Put<uint64_t>(body.bytes.size());
  return file.bytes + body.bytes;
}

Value ReadDocument(std::string_view bytes) {
  Reader reader(bytes);
  const Header header = TakeHeader(&reader);
  if (header.body_bytes > reader.Rest().size()) FailDamagedFile("it is cut short");
  if (header.body_bytes < reader.Rest().size()) FailDamagedFile("it goes on beyond its end");
  if (header.checksum != Crc32(reader.Rest())) FailDamagedFile("its checksum is wrong");
  Value root = reader.TakeValue(0);
  if (!reader.Rest().empty()) FailDamagedFile("it goes on beyond its end");
  return root;
}

Value ReadDocumentFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) Fail("The file '", path, "' cannot be opened.");
  std::string bytes;
  const auto read_more = [&](size_t count) {
    const size_t before = bytes.size();
    bytes.resize(before + count);
    file.read(&bytes[before], static_cast<std::streamsize>(count));
    bytes.resize(before + file.gcount());
  };
  // The header comes first, so that a large file of another kind is not read.
  read_more(kHeaderBytes);
  Reader start(bytes);
  const Header header = TakeHeader(&start);
  while (file && bytes.size() - kHeaderBytes <= header.body_bytes) read_more(size_t{1} << 20);
  return ReadDocument(bytes);
}

}  // namespace hb
