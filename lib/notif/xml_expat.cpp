#include "notif/xml_handler.hpp"

#include <expat.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <exception>

#include "base/text.hpp"
#include "notif/notification.hpp"
#include "notif/xml_position.hpp"

namespace hello::notif {
namespace {

struct alignas(std::max_align_t) BlockHeader {
  std::size_t size;
};

class Parser {
 public:
  Parser(XmlHandler& handler, std::pmr::memory_resource& arena) : handler_(handler), arena_(arena) {
    current = this;
  }
  ~Parser() { current = nullptr; }

  void run(std::string_view text) {
    static constexpr XML_Memory_Handling_Suite kMemory = {allocate, reallocate, [](void* /*block*/) {}};
    parser_ = XML_ParserCreate_MM("UTF-8", &kMemory, nullptr);
    if (parser_ == nullptr) std::rethrow_exception(failure_);
    XML_SetElementHandler(parser_, guarded<&Parser::start>, guarded<&Parser::end>);
    XML_SetCharacterDataHandler(parser_, guarded<&Parser::characters>);
    XML_SetStartDoctypeDeclHandler(parser_, guarded<&Parser::doctype>);
    const XML_Status status = XML_Parse(parser_, text.data(), static_cast<int>(text.size()), XML_TRUE);
    if (failure_) std::rethrow_exception(failure_);
    if (status == XML_STATUS_OK) return;
    throw placed(
        fmt::format("malformed XML: {}{}", XML_ErrorString(XML_GetErrorCode(parser_)),
                    is_utf8(text) ? "" : "; the body is not UTF-8: name its charset in Content-Type"));
  }

 private:
  static void* allocate(std::size_t size) noexcept {
    try {
      return new (current->arena_.allocate(sizeof(BlockHeader) + size)) BlockHeader{size} + 1;
    } catch (...) {
      current->failure_ = std::current_exception();
      return nullptr;
    }
  }

  static void* reallocate(void* old, std::size_t size) noexcept {
    void* block = allocate(size);
    if (block != nullptr && old != nullptr) {
      std::memcpy(block, old, std::min(size, (static_cast<BlockHeader*>(old) - 1)->size));
    }
    return block;
  }

  /// No exception may pass through expat, which can call again after it has been stopped.
  template <auto Method, typename... Arguments>
  static void guarded(void* /*user_data*/, Arguments... arguments) {
    Parser& self = *current;
    if (self.failure_) return;
    try {
      (self.*Method)(arguments...);
      return;
    } catch (const Refusal& refusal) {
      self.failure_ = std::make_exception_ptr(self.placed(refusal.what(), refusal.kind()));
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    XML_StopParser(self.parser_, XML_FALSE);
  }

  Refusal placed(std::string_view cause, Refusal::Kind kind = Refusal::Kind::kInvalid) const {
    const XmlPosition position = position_of(parser_);
    return Refusal(fmt::format("{}, at line {}, column {}", cause, position.line, position.column), kind);
  }

  void doctype(const char* /*name*/, const char* /*system*/, const char* /*id*/, int /*has_subset*/) {
    throw Refusal("a DOCTYPE is not allowed");
  }

  void start(const char* tag, const char** names_and_values) {
    attributes_.resize(XML_GetSpecifiedAttributeCount(parser_) / 2);
    for (XmlAttribute& attribute : attributes_) {
      attribute = {names_and_values[0], names_and_values[1]};
      names_and_values += 2;
    }
    handler_.start_element(tag, attributes_);
  }

  void characters(const char* data, int size) { handler_.characters(std::string_view(data, size)); }
  void end(const char* /*tag*/) { handler_.end_element(); }

  /// Expat's allocation functions take no context.
  static inline thread_local Parser* current = nullptr;

  XmlHandler& handler_;
  std::pmr::memory_resource& arena_;
  XML_Parser parser_ = nullptr;  ///< It goes with the arena, and needs no freeing.
  std::pmr::vector<XmlAttribute> attributes_{&arena_};
  std::exception_ptr failure_;
};

}  // namespace

void parse_xml_with_expat(std::string_view text, XmlHandler& handler, std::pmr::memory_resource& arena) {
  Parser(handler, arena).run(text);
}

}  // namespace hello::notif
