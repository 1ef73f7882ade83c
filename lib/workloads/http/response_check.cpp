#include "workloads/http/response_check.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "grpc/status.hpp"

namespace hello::load {
namespace {

constexpr std::size_t kShortText = 64;
constexpr std::size_t kExcerptSize = 100;
constexpr std::size_t kBinaryExcerptSize = 12;

bool holds(std::string_view text, std::string_view part) {
  // memmem builds a table first, which only a longer text repays.
  if (text.size() <= kShortText) return text.find(part) != std::string_view::npos;
  return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

/// Enough to recognise a page, but only a taste of bytes that will be shown as escapes.
std::string quote(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, kBinaryExcerptSize);
  const bool is_text = printable(start).size() < start.size() + 8;
  return fmt::format("'{}'", is_text ? trim(bytes.substr(0, kExcerptSize)) : start);
}

std::string describe_body(std::uint64_t size, std::uint64_t offset, std::string_view excerpt) {
  if (excerpt.empty()) return format_size(size);
  return fmt::format("{}, from byte {} {}", format_size(size), format_count(offset), quote(excerpt));
}

bool meets(const HeaderExpectation& expected, std::string_view value) {
  if (expected.value.find(';') == std::string::npos) value = take_until(value, ';');
  return iequals(trim(value), expected.value);
}

}  // namespace

StatusSet::StatusSet() : StatusSet("2xx") {}

StatusSet::StatusSet(std::string_view text) : text_(trim(text)) {
  for (const std::string_view item : split(text, ',')) {
    const bool is_class = item.size() == 3 && iequals(item.substr(1), "xx");
    const std::uint64_t first =
        is_class ? to_unsigned(item.substr(0, 1)).value_or(0) * 100 : to_unsigned(item).value_or(0);
    if (first < 100 || first > 599) {
      throw UsageError(
          fmt::format("'{}' is not a status; write it like 200, 2xx or 200,404", printable(item)));
    }
    for (std::uint64_t status = first; status < first + (is_class ? 100 : 1); ++status) members_.set(status);
  }
  if (members_.none()) throw UsageError("no status is given; write it like 200, 2xx or 200,404");
}

StatusSet StatusSet::none() {
  StatusSet set;
  set.members_ = 1;
  set.text_.clear();
  return set;
}

void ResponseCheck::begin(const Expectation& expectation) {
  expected_ = &expectation;
  status_ = 0;
  wants_fields_ = expectation.keep_headers || !expectation.headers.empty();
  unfound_ = expectation.body_contains.empty()
                 ? 0
                 : UINT64_MAX >> (Expectation::kMostTexts - expectation.body_contains.size());
  body_size_ = 0;
  keep_ = std::max(expectation.keep_body, unfound_ == 0 ? 0 : kExcerptSize);
  first_difference_.reset();
  difference_.clear();
  overlap_.clear();
  kept_.clear();
  headers_.clear();
}

void ResponseCheck::on_status(int status) {
  status_ = status;
  if (!expected_->statuses.contains(status)) keep_ = std::max(keep_, kExcerptSize);
}

void ResponseCheck::note_field(std::string_view name, std::string_view value) {
  const auto is_named = [&](const HeaderExpectation& header) { return iequals(header.name, name); };
  if (expected_->keep_headers || iequals(name, kGrpcStatus) || iequals(name, kGrpcMessage) ||
      iequals(name, kLocation) || iequals(name, kContentEncoding) ||
      std::any_of(expected_->headers.begin(), expected_->headers.end(), is_named)) {
    headers_.add(name, value);
  }
}

void ResponseCheck::on_body(std::string_view piece) {
  if (expected_->body) compare(piece);
  if (unfound_ != 0) search(piece);
  if (kept_.size() < keep_) kept_ += piece.substr(0, keep_ - kept_.size());
  body_size_ += piece.size();
}

void ResponseCheck::compare(std::string_view piece) {
  if (!first_difference_) {
    const std::size_t agreed = expected_->body->agreement(body_size_, piece);
    if (agreed == piece.size()) return;
    first_difference_ = body_size_ + agreed;
    piece.remove_prefix(agreed);
  }
  difference_ += piece.substr(0, kExcerptSize - difference_.size());
}

void ResponseCheck::search(std::string_view piece) {
  std::size_t reach = 0;
  const auto look_in = [&](std::string_view text) {
    for (std::uint64_t left = unfound_; left != 0; left &= left - 1) {
      const std::string& wanted = expected_->body_contains[std::countr_zero(left)];
      reach = std::max(reach, wanted.size() - 1);
      if (holds(text, wanted)) unfound_ &= ~(left & -left);
    }
  };
  look_in(piece);
  if (unfound_ == 0) return;
  look_in(overlap_ += piece.substr(0, reach));
  if (piece.size() > reach) overlap_ = piece.substr(piece.size() - reach);
  if (overlap_.size() > reach) overlap_.erase(0, overlap_.size() - reach);
}

const HeaderExpectation* ResponseCheck::unmet_header() const {
  for (const HeaderExpectation& header : expected_->headers) {
    bool met = false;
    for (std::size_t i = 0; i < headers_.size() && !met; ++i) {
      met = iequals(headers_[i].name, header.name) && meets(header, headers_[i].value);
    }
    if (!met) return &header;
  }
  return nullptr;
}

/// gRPC reports its errors under a status of 200. A check that names the field decides for itself.
std::optional<std::string_view> ResponseCheck::grpc_error() const {
  const auto is_grpc_status = [](const auto& field) { return iequals(field.name, kGrpcStatus); };
  for (std::size_t i = 0; i < headers_.size(); ++i) {
    if (is_grpc_status(headers_[i]) && trim(headers_[i].value) != "0" &&
        std::ranges::none_of(expected_->headers, is_grpc_status)) {
      return headers_[i].value;
    }
  }
  return std::nullopt;
}

std::string_view ResponseCheck::verdict() const {
  if (!expected_->statuses.contains(status_)) return "status";
  if (headers_.size() > 0 && grpc_error()) return "grpc_status";
  if (unmet_header() != nullptr) return "header_mismatch";
  const bool same = !expected_->body || (!first_difference_ && body_size_ == expected_->body->size());
  return same && unfound_ == 0 ? "" : "body_mismatch";
}

std::string ResponseCheck::compression_note() const {
  const std::string_view coding = headers_.find(kContentEncoding).value_or("identity");
  return iequals(coding, "identity") ? "" : fmt::format("a body compressed with {}: ", coding);
}

Mismatch ResponseCheck::explain_status() const {
  std::string got = fmt::format("status {}", status_);
  if (const auto location = headers_.find(kLocation); location && status_ / 100 == 3) {
    got += fmt::format(", a redirect to {}", *location);
  } else if (!kept_.empty()) {
    got += " " + compression_note() + quote(kept_);
  }
  return {"status " + expected_->statuses.text(), got};
}

Mismatch ResponseCheck::explain() const {
  if (!expected_->statuses.contains(status_)) return explain_status();
  if (const auto code = grpc_error())
    return {"grpc-status 0", http::grpc::describe_status(*code, headers_.find(kGrpcMessage))};
  if (const HeaderExpectation* header = unmet_header()) {
    const auto value = headers_.find(header->name);
    return {fmt::format("{}: {}", header->name, header->value),
            value ? fmt::format("{}: {}", header->name, *value) : "no such header"};
  }
  if (unfound_ != 0)
    return {"a body containing " + quote(expected_->body_contains[std::countr_zero(unfound_)]),
            compression_note() + describe_body(body_size_, 0, kept_)};
  const std::uint64_t offset = first_difference_.value_or(body_size_);
  return {describe_body(expected_->body->size(), offset, expected_->body->excerpt(offset, kExcerptSize)),
          compression_note() + describe_body(body_size_, offset, difference_)};
}

}  // namespace hello::load
