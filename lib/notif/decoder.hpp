#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/inflater.hpp"
#include "base/units.hpp"
#include "notif/media_type.hpp"
#include "notif/notification.hpp"
#include "notif/readers.hpp"
#include "notif/record.hpp"

namespace hello::notif {

class Schema;

struct DecoderSettings {
  std::size_t max_inflated_size = 16 * kMiB;
  Wanted wanted;
  std::shared_ptr<const Schema> schema;   ///< If set, events must conform to it.
  MemoryAccount::Reserve reserve_memory;  ///< If set, it is called for the memory that a large body needs.
  RecordFormat record_format = RecordFormat::kHello;
  bool marks_invalid = false;  ///< What does not fit the schema is accepted, and `invalid` says why.
  /// How many nodes an event's XPath constraints may visit. This many take about a second.
  std::uint64_t max_yang_steps = 20'000'000;
  /// A body that is refused as too large goes to a decoder with higher limits, so it is never marked here.
  bool has_fallback = false;
};

/// The refusal of an event that does not fit the schema.
struct Misfit : Refusal {
  using Refusal::Refusal;
};

/// Checks request bodies, and makes stored records of them. For one thread. Once warm it allocates nothing
/// for a good UTF-8 or CBOR body of ordinary size, unless there is a schema.
class Decoder {
 public:
  explicit Decoder(DecoderSettings settings = {});

  /// Throws a Refusal. The result lasts until the next call.
  const Notification& decode(std::string_view body, const ContentType& content, bool gzipped = false);

  /// For a body that `decode` has refused and that is to be stored all the same, with `cause` as `invalid`.
  /// It has a payload only if `content` is given and it is well formed. It may throw for want of memory.
  const Notification& salvage(std::string_view body, const ContentType* content, std::string cause);

  /// Has the record of the last body say that it is invalid, unless it does already.
  void mark(std::string_view cause) {
    if (notification_.invalid.empty()) notification_.invalid = cause;
  }

  void use_schema(std::shared_ptr<const Schema> schema) { settings_.schema = std::move(schema); }

  /// The stored record, without a line end, for the body that was last accepted. That body must
  /// still exist, and the payload must be wanted. The result lasts until the next call.
  std::string_view record(Reception reception);

  /// Gives back the memory that the last body needed, if it was large. Ends the life of the results above.
  void shrink();

 private:
  std::string_view inflate(std::string_view body);
  /// Returns the text that was read, as UTF-8, or the CBOR.
  std::string_view read(const ContentType& content, Wanted wanted);
  void check_against_schema(std::string_view text);
  std::string_view body_as_utf8(std::string_view charset);

  DecoderSettings settings_;
  MemoryAccount account_{settings_.reserve_memory};
  Inflater inflater_;
  JsonReader json_;
  std::vector<std::byte> xml_scratch_;
  std::string inflated_;
  std::string converted_;
  std::string record_;
  Notification notification_;
  Encoding encoding_ = Encoding::kJson;
  bool is_converted_ = false;  ///< The payload is not just the body, minified.
  std::string_view body_;      ///< After inflating.
};

}  // namespace hello::notif
