#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "notif/media_type.hpp"

namespace hello::notif {

/// Makes minified interface statistics that conform to docs/examples/yang/example-interfaces.yang. The same
/// arguments give the same content in every encoding. Each is for one thread; copies share the work of laying
/// a body out.
class Generator {
 public:
  static constexpr std::size_t kMinJsonSize = 200;

  /// `json_size` is the exact size of the JSON form; without it there is one interface with a few counters.
  /// Throws a UsageError if it is below kMinJsonSize.
  explicit Generator(Encoding encoding, std::optional<std::size_t> json_size = std::nullopt);

  /// Lasts until the next call. Only the two values are written, except when `sequence` changes its length.
  std::string_view next(WallTime time, std::uint64_t sequence);

 private:
  struct Layout;
  class Layouts;

  Encoding encoding_;
  std::shared_ptr<Layouts> layouts_;
  const Layout* layout_ = nullptr;
  std::string body_;
  std::string time_;
  std::string sequence_;  ///< As it is encoded.
};

}  // namespace hello::notif
