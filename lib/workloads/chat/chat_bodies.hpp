#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/random.hpp"

namespace hello::load {

/// The JSON bodies that ask for streamed completions.
class ChatBodies {
 public:
  static constexpr std::uint64_t kDefaultMaxTokens = 128;

  /// Each member is the flag of that name.
  struct Settings {
    bool takes_plain_prompt = false;  ///< For `/v1/completions`, which has no messages.
    std::optional<std::string> model;
    std::optional<std::uint64_t> max_tokens;
    std::optional<std::string> body;     ///< A JSON object, merged into each request.
    std::optional<std::string> prompts;  ///< The file's text.
  };

  /// Throws a UsageError that names the flag.
  explicit ChatBodies(const Settings& settings);

  /// How many requests can be sent before a prompt comes again. Empty if each prompt is made up anew.
  std::optional<std::size_t> prompt_count() const;

  /// The body of the request with this number. A made-up prompt is drawn from `random`, and its body is
  /// built in `storage`.
  std::string_view body(std::uint64_t number, Random& random, std::string& storage) const;

 private:
  std::vector<std::string> given_;  ///< Empty if prompts are made up.
  std::string before_prompt_;
  std::string after_prompt_;
};

}  // namespace hello::load
