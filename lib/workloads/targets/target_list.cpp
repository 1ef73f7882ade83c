#include "workloads/targets/target_list.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/secrets.hpp"
#include "workloads/http/origins.hpp"

namespace hello::load {
namespace {

constexpr std::size_t kMostTargets = 1'000'000;
constexpr std::size_t kMostBodyBytes = 1024 * kMiB;
constexpr std::size_t kLongestUrl = 64 * kKiB;

}  // namespace

void WrittenTarget::add_header(std::string_view name, std::string_view value) {
  // As in vegeta, the body decides.
  if (iequals(name, "Content-Length")) return;
  http::check_request_field(name, value);
  headers.add(name, value);
}

void TargetList::add(WrittenTarget written) {
  if (targets_.size() == kMostTargets)
    throw UsageError(fmt::format("past the limit of {} targets", format_count(kMostTargets)));
  if (written.url.size() > kLongestUrl)
    throw UsageError(fmt::format("the URL is longer than the limit of {}", format_size(kLongestUrl)));
  Head head{std::move(written.method), std::move(written.headers)};
  std::string path;
  if (written.url.starts_with('/')) {
    path = http::escaped_target(std::string_view(written.url).substr(0, written.url.find('#')));
  } else if (written.url.find("://") == std::string::npos) {
    throw UsageError(fmt::format("'{}' is no target; start a URL with http:// or https://, and a path with /",
                                 printable(without_secrets(written.url), 80)));
  } else {
    http::Url url = http::parse_url(written.url);
    if (!url.credentials.empty() && !head.headers.find("Authorization"))
      head.headers.add("Authorization", http::basic_authorization(url.credentials));
    head.origin = origin_of(url);
    path = std::move(url.target);
  }
  std::string key =
      fmt::format("{} {}\n{}", head.method, head.origin.value_or(Origins::kMost), head.headers.lines());
  const Head& shared = heads_.try_emplace(std::move(key), std::move(head)).first->second;
  targets_.push_back({std::move(path), &shared, written.body});
}

std::size_t TargetList::origin_of(const http::Url& url) {
  for (std::size_t i = 0; i < origins_.size(); ++i) {
    if (same_origin(origins_[i], url)) return i;
  }
  if (origins_.size() == Origins::kMost)
    throw UsageError(fmt::format("past the limit of {} origins", Origins::kMost));
  origins_.push_back({url.tls, url.host, url.port});
  return origins_.size() - 1;
}

const std::string* TargetList::keep_body(std::string body) {
  body_bytes_ += body.size();
  if (body_bytes_ > kMostBodyBytes)
    throw UsageError(fmt::format("the bodies are past the limit of {} in all", format_size(kMostBodyBytes)));
  return &bodies_.emplace_back(std::move(body));
}

const std::string* TargetList::keep_body_file(const std::string& path) {
  const std::string*& body = body_files_[path];
  if (body == nullptr) body = keep_body(read_file(path, kMostBodyBytes));
  return body;
}

}  // namespace hello::load
