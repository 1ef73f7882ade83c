#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "notif/media_type.hpp"
#include "notif/memory_account.hpp"
#include "notif/notification.hpp"
#include "notif/sid_names.hpp"

// A reader of notifications for each encoding.

namespace hello::notif {

/// Reads JSON bodies, reusing its memory.
class JsonReader {
 public:
  JsonReader();
  ~JsonReader();

  /// `text` is UTF-8 with no byte-order mark. Throws a Refusal that gives the line and column.
  void read(std::string_view text, Wanted wanted, Notification& out, MemoryAccount& account);

  /// Gives back the memory that a large body needed.
  void shrink();

 private:
  struct Parser;

  std::unique_ptr<Parser> parser_;
};

/// Reads JSON with nlohmann's SAX parser. Leaves `payload` alone. Throws a Refusal.
///
/// It reads the bodies that simdjson refuses, because simdjson 3.0 cannot keep two promises of the manual:
/// - A 400 gives the line and column. simdjson's DOM parser reports no position, and its On Demand parser
///   reports none for bad UTF-8, a control character in a string or an unclosed string.
/// - Any number in the range of a double is accepted. simdjson refuses integers of more than 64 bits.
void scan_json(std::string_view text, Wanted wanted, Notification& out, MemoryAccount& account);

/// Reads a YANG-CBOR body (RFC 9254). `sids`, which may be null, names the envelope and the event.
/// `scratch` is memory to reuse. Throws a Refusal that gives the offset.
void read_cbor(std::string_view body, CborKeys keys, const SidItems* sids, Wanted wanted, Notification& out,
               std::string& scratch, MemoryAccount& account);

/// Reads an XML body, which is UTF-8 whatever it declares. `scratch` is memory to use before allocating any.
/// Throws a Refusal that gives the line and column.
void read_xml(std::string_view text, Wanted wanted, Notification& out, std::span<std::byte> scratch,
              MemoryAccount& account);

}  // namespace hello::notif
