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
  /// Each member is the flag of that name.
  struct Settings {
    bool takes_plain_prompt = false;  ///< For `/v1/completions`, which has no messages.
    std::optional<std::string> model;
    std::optional<std::uint64_t> max_tokens;
    std::optional<std::string> body;     ///< A JSON object, merged into each request.
    std::optional<std::string> prompts;  ///< The file's text.
    std::string host;                    ///< Of the URL.
  };

  /// Throws a UsageError that names the flag.
  explicit ChatBodies(const Settings& settings);

  /// How many requests can be sent before a prompt comes again. Empty if each prompt is made up anew.
  std::optional<std::size_t> prompt_count() const;

  /// The limit that each request sets on its answer.
  std::optional<std::uint64_t> most_tokens() const { return most_tokens_; }

  /// The body of the request with this number, built in `storage`. A made-up prompt is drawn from `random`.
  std::string_view body(std::uint64_t number, Random& random, std::string& storage) const;

 private:
  std::vector<std::string> given_;  ///< Each prompt as a member of the body. Empty if prompts are made up.
  std::string before_prompt_;
  std::string after_prompt_;
  std::optional<std::uint64_t> most_tokens_;
};

}  // namespace hello::load
