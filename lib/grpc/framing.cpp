#include "grpc/framing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/inflater.hpp"
#include "base/units.hpp"

namespace hello::http::grpc {
namespace {

using Kind = FramingError::Kind;

std::size_t announced_size(std::string_view prefix) {
  std::size_t size = 0;
  for (std::size_t i = 1; i < kPrefixSize; ++i) size = size << 8 | static_cast<unsigned char>(prefix[i]);
  return size;
}

}  // namespace

void write_prefix(char* out, std::size_t size) {
  out[0] = 0;
  for (std::size_t i = kPrefixSize - 1; i > 0; --i, size >>= 8) out[i] = static_cast<char>(size);
}

void append_message(std::string& body, std::string_view message) {
  char prefix[kPrefixSize];
  write_prefix(prefix, message.size());
  body.append(prefix, kPrefixSize).append(message);
}

std::optional<std::size_t> MessageReader::read_prefix(std::string_view prefix) {
  const std::size_t size = announced_size(prefix);
  const bool is_readable = prefix[0] == 0 || (prefix[0] == 1 && compressed_ == Compressed::kInflate);
  if (is_readable && size <= largest_) return size;
  refuse_prefix(static_cast<unsigned char>(prefix[0]), size);
  return std::nullopt;
}

void MessageReader::refuse_prefix(unsigned char flag, std::size_t size) {
  if (flag > 1) {
    error_ = {Kind::kMalformed, fmt::format("a message whose first byte is {:#04x}, not 0 or 1", flag)};
  } else if (flag == 1 && compressed_ == Compressed::kRefuse) {
    error_ = {Kind::kCompressed, "a compressed message"};
  } else {
    error_ = {Kind::kTooLarge,
              fmt::format("a message of {}, over the limit of {}", format_size(size), format_size(largest_))};
  }
}

std::optional<std::string_view> MessageReader::next(std::string_view& input) {
  if (std::exchange(partial_is_whole_, false)) partial_.clear();
  if (error_ || input.empty()) return std::nullopt;
  if (partial_.empty() && input.size() >= kPrefixSize) {
    const std::optional<std::size_t> size = read_prefix(input);
    if (!size) return std::nullopt;
    if (input.size() - kPrefixSize >= *size) {
      const std::string_view framed = input.substr(0, kPrefixSize + *size);
      input.remove_prefix(framed.size());
      return unwrap(framed);
    }
  }
  return gather(input);
}

std::optional<std::string_view> MessageReader::gather(std::string_view& input) {
  const auto fill_to = [&](std::size_t wanted) {
    const std::string_view piece = input.substr(0, wanted - std::min(wanted, partial_.size()));
    partial_ += piece;
    input.remove_prefix(piece.size());
    return partial_.size() >= wanted;
  };
  if (!fill_to(kPrefixSize)) return std::nullopt;
  const std::optional<std::size_t> size = read_prefix(partial_);
  if (!size || !fill_to(kPrefixSize + *size)) return std::nullopt;
  partial_is_whole_ = true;
  return unwrap(partial_);
}

std::optional<std::string_view> MessageReader::unwrap(std::string_view framed) {
  const std::string_view message = framed.substr(kPrefixSize);
  if (framed[0] == 0) return message;
  thread_local Inflater inflater;
  try {
    if (inflater.inflate_all(message, largest_, inflated_)) return inflated_;
    error_ = {Kind::kTooLarge, "a message that inflates past the limit of " + format_size(largest_)};
  } catch (const UsageError& error) {
    error_ = {Kind::kCompressed,
              fmt::format("a compressed message that is neither gzip nor deflate: {}", error.what())};
  }
  return std::nullopt;
}

std::optional<FramingError> MessageReader::error_at_end() const {
  if (error_ || partial_.empty() || partial_is_whole_) return error_;
  if (partial_.size() < kPrefixSize)
    return FramingError{Kind::kCutShort, "a message that ends inside its prefix"};
  return FramingError{Kind::kCutShort, fmt::format("a message that ends after {} of {}",
                                                   format_size(partial_.size() - kPrefixSize),
                                                   format_size(announced_size(partial_)))};
}

std::optional<std::string_view> MessageReader::only_message(std::string_view body) {
  const std::optional<std::string_view> message = next(body);
  if (message && body.empty()) return message;
  error_ = error_at_end();
  if (!error_) error_ = {Kind::kNotOne, message ? "more bytes after the only message" : "no message"};
  return std::nullopt;
}

void MessageReader::reset() {
  partial_.clear();
  partial_is_whole_ = false;
  error_.reset();
}

}  // namespace hello::http::grpc
