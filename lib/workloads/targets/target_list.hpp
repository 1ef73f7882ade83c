#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "http/headers.hpp"
#include "http/url.hpp"

namespace hello::load {

/// One target as its file spells it.
struct WrittenTarget {
  std::string method;  ///< Empty for the run's default.
  std::string url;     ///< A URL, or a path with its query.
  http::Headers headers;
  const std::string* body = nullptr;  ///< Kept by the list. Null for the run's default.

  /// Throws a UsageError for a header that cannot be sent.
  void add_header(std::string_view name, std::string_view value);
};

/// The requests of a `--targets` file, in its order. Targets share all that they have in common, so a million
/// take little more memory than their paths.
class TargetList {
 public:
  /// All of a request but its path and body.
  struct Head {
    std::string method;
    http::Headers headers;
    std::optional<std::size_t> origin;  ///< An index into `origins()`. Empty for a path.
  };

  struct Target {
    std::string path;  ///< With its query, percent-encoded.
    const Head* head;
    const std::string* body;
  };

  // Each throws a UsageError for what is malformed or past a limit.
  void add(WrittenTarget written);
  const std::string* keep_body(std::string body);
  /// Reads each file only once.
  const std::string* keep_body_file(const std::string& path);

  const std::deque<Target>& targets() const { return targets_; }
  const std::deque<std::string>& bodies() const { return bodies_; }
  /// The origins that the file spells out, in the order in which they first appear.
  const std::vector<http::Url>& origins() const { return origins_; }

 private:
  std::size_t origin_of(const http::Url& url);

  std::deque<Target> targets_;
  std::unordered_map<std::string, Head> heads_;
  std::vector<http::Url> origins_;
  std::deque<std::string> bodies_;
  std::map<std::string, const std::string*> body_files_;
  std::size_t body_bytes_ = 0;
};

/// Reads a list of URLs or paths, or either of vegeta's formats. Throws a UsageError that names the file, the
/// line and the cause.
std::unique_ptr<const TargetList> read_targets(std::string_view text, const std::string& file);

}  // namespace hello::load
