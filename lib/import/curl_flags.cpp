// Reads curl commands. A flag that is not in the table is refused, since dropping one could silently change
// the request.

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "import/curl_command.hpp"
#include "import/shell_words.hpp"

namespace hello::load::import {
namespace {

using enum CurlCommand::Effect;

constexpr bool kValue = true;
constexpr bool kSwitch = false;

struct CurlFlag {
  std::string_view name;
  char letter;
  bool takes_value;
  CurlCommand::Effect effect = kNone;
  std::string_view ours;
};

constexpr CurlFlag kFlags[] = {
    {"url", 0, kValue, kUrl},
    {"request", 'X', kValue, kMethod},
    {"head", 'I', kSwitch, kHead},
    {"get", 'G', kSwitch, kGet},
    {"globoff", 'g', kSwitch, kNoGlobbing},
    {"path-as-is", 0, kSwitch, kPathAsIs},
    {"location", 'L', kSwitch, kLocation},

    {"header", 'H', kValue, kHeader},
    {"user-agent", 'A', kValue, kNamedHeader, "User-Agent: "},
    {"referer", 'e', kValue, kNamedHeader, "Referer: "},
    {"range", 'r', kValue, kNamedHeader, "Range: bytes="},
    {"oauth2-bearer", 0, kValue, kNamedHeader, "Authorization: Bearer "},
    {"user", 'u', kValue, kUser},
    {"cookie", 'b', kValue, kCookie},
    {"cookie-jar", 'c', kValue, kCookieJar},

    {"data", 'd', kValue, kData},
    {"data-ascii", 0, kValue, kData},
    {"data-binary", 0, kValue, kDataBinary},
    {"data-raw", 0, kValue, kDataRaw},
    {"data-urlencode", 0, kValue, kDataUrlEncode},
    {"json", 0, kValue, kJson},
    {"upload-file", 'T', kValue, kUpload},
    {"form", 'F', kValue, kForm},
    {"form-string", 0, kValue, kFormString},

    {"compressed", 0, kSwitch, kRunFlag, "--compressed"},
    {"insecure", 'k', kSwitch, kRunFlag, "--insecure"},
    {"http2", 0, kSwitch, kRunFlag, "--http2"},
    {"http2-prior-knowledge", 0, kSwitch, kRunFlag, "--http2"},
    {"cacert", 0, kValue, kRunFlag, "--ca_cert=FILE"},
    {"cert", 'E', kValue, kRunFlag, "--client_cert=FILE"},
    {"key", 0, kValue, kRunFlag, "--client_key=FILE"},
    {"proxy", 'x', kValue, kRunFlag, "--proxy=URL"},
    {"unix-socket", 0, kValue, kRunFlag, "--unix_socket=FILE"},
    {"resolve", 0, kValue, kRunFlag, "--connect_to=HOST:PORT"},
    {"connect-to", 0, kValue, kRunFlag, "--connect_to=HOST:PORT"},

    {"basic", 0, kSwitch},
    {"http1.1", 0, kSwitch},
    {"silent", 's', kSwitch},
    {"show-error", 'S', kSwitch},
    {"verbose", 'v', kSwitch},
    {"include", 'i', kSwitch},
    {"fail", 'f', kSwitch},
    {"fail-with-body", 0, kSwitch},
    {"no-buffer", 'N', kSwitch},
    {"no-progress-meter", 0, kSwitch},
    {"progress-bar", '#', kSwitch},
    {"remote-name", 'O', kSwitch},
    {"output", 'o', kValue},
    {"dump-header", 'D', kValue},
    {"write-out", 'w', kValue},
    {"max-time", 'm', kValue},
    {"connect-timeout", 0, kValue},
};

template <typename Key>
const CurlFlag& find_flag(Key key, Key CurlFlag::* member, std::string_view typed) {
  const CurlFlag* flag = std::ranges::find(kFlags, key, member);
  if (flag != std::end(kFlags)) return *flag;
  throw UsageError(
      fmt::format("curl's flag {} cannot be imported; take it out if the request does not depend on it",
                  printable(typed.substr(0, typed.find('=')), 40)));
}

/// Reads one command's words. It keeps its place, so that an error can name the line.
class CommandReader {
 public:
  explicit CommandReader(const ShellCommand& words) : words_(words), at_(words.front().text == "$" ? 1 : 0) {}

  std::size_t line() const { return words_[at_ < words_.size() ? at_ : 0].line; }

  /// `clock` is the sum of the sleeps so far.
  void read(Recording& recording, Duration& clock) {
    if (at_ == words_.size()) return;
    const std::string& program = words_[at_].text;
    if (program == "sleep" && at_ + 2 == words_.size()) {
      clock += parse_duration(words_.back().text);
      return;
    }
    if (program != "curl" && program != "curl.exe" && !program.ends_with("/curl")) {
      throw UsageError(program.starts_with('-')
                           ? "a command begins with a flag; end the line before it with a backslash"
                           : "only a HAR file, or curl and sleep commands, can be imported");
    }
    CurlCommand command(recording);
    while (++at_ < words_.size()) read_word(command);
    command.finish(clock);
  }

 private:
  void read_word(CurlCommand& command) {
    const std::string_view word = words_[at_].text;
    if (word.starts_with("--")) return apply(find_flag(word.substr(2), &CurlFlag::name, word), "", command);
    if (!word.starts_with('-')) return command.apply(kUrl, "", word);
    // Letters can be joined, as in -sSL, and a value can follow its letter directly.
    for (std::size_t i = 1; i < word.size(); ++i) {
      const CurlFlag& flag = find_flag(word[i], &CurlFlag::letter, fmt::format("-{}", word[i]));
      apply(flag, word.substr(i + 1), command);
      if (flag.takes_value) return;
    }
  }

  void apply(const CurlFlag& flag, std::string_view value, CurlCommand& command) {
    if (flag.takes_value && value.empty()) {
      if (at_ + 1 == words_.size()) throw UsageError(fmt::format("--{} needs a value", flag.name));
      value = words_[++at_].text;
    }
    command.apply(flag.effect, flag.ours, value);
  }

  const ShellCommand& words_;
  std::size_t at_;
};

}  // namespace

Recording read_curl_commands(std::string_view text) {
  Recording recording;
  Duration clock{};
  for (const ShellCommand& words : split_commands(text)) {
    // A browser's "Copy all" also has these.
    const auto is_inline_url = [](const ShellWord& word) {
      return word.text.starts_with("data:") || word.text.starts_with("blob:") ||
             word.text.starts_with("ws:") || word.text.starts_with("wss:");
    };
    const std::size_t url = words.size() > 2 && words[1].text == "--url" ? 2 : 1;
    if (url < words.size() && is_inline_url(words[url])) {
      recording.leave_out("Not HTTP", words[url].text.substr(0, words[url].text.find(':') + 1));
      continue;
    }
    CommandReader reader(words);
    try {
      reader.read(recording, clock);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("line {}: {}", reader.line(), error.what()));
    }
  }
  return recording;
}

}  // namespace hello::load::import
