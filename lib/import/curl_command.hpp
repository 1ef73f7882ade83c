#pragma once

#include <map>

#include "import/recording.hpp"

namespace hello::load::import {

/// Reads the value of `-F`, or with `is_literal` that of `--form-string`. Throws a UsageError.
Part read_curl_part(std::string_view text, bool is_literal);

/// The request that one curl command's flags describe. Each function throws a UsageError for what a scenario
/// cannot do.
class CurlCommand {
 public:
  /// What a flag does.
  enum class Effect {
    kNone,  ///< It changes only curl's own output, or how long curl waits.
    kRunFlag,
    kUrl,
    kMethod,
    kHead,
    kGet,
    kHeader,
    kNamedHeader,
    kUser,
    kCookie,
    kCookieJar,
    kLocation,
    kNoGlobbing,
    kPathAsIs,
    kData,
    kDataBinary,
    kDataRaw,
    kDataUrlEncode,
    kJson,
    kUpload,
    kForm,
    kFormString,
  };

  explicit CurlCommand(Recording& recording) : recording_(recording) {}

  /// `ours` is the run's flag for `kRunFlag`, and the start of the header's line for `kNamedHeader`.
  void apply(Effect effect, std::string_view ours, std::string_view value);

  /// Adds a request for each URL to the recording.
  void finish(Duration time);

 private:
  void add_header(std::string_view line);
  void add_data(std::string_view data);
  void send_file(std::string_view path);
  void add_encoded_data(std::string_view text);
  void add_named_header(std::string_view start, std::string_view value);
  void complete_headers();
  void add_default_header(std::string_view name, std::string_view value);
  http::Url read_url(std::string text) const;

  Recording& recording_;
  RecordedRequest request_;
  std::vector<std::string> urls_;
  std::string method_;
  std::vector<std::string> removed_headers_;  ///< In lower case.
  /// From flags such as `-A`. The last of a name counts, and `-H` wins over it.
  std::map<std::string, std::string> named_headers_;
  bool is_head_ = false;
  bool follows_redirects_ = false;
  bool keeps_dots_ = false;
  bool data_goes_in_query_ = false;
  bool is_json_ = false;
  bool is_upload_ = false;
  bool drops_line_breaks_ = false;  ///< curl does so in a file that `-d` names.
  bool globs_ = true;
};

}  // namespace hello::load::import
