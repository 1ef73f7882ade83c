#include "workloads/chat/chat_bodies.hpp"

#include <fmt/format.h>

#include <array>
#include <iterator>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/flag_values.hpp"

namespace hello::load {
namespace {

using Json = nlohmann::json;

constexpr int kDeepestJson = 64;
constexpr std::size_t kLargestTotal = 1024 * kMiB;

/// Stands for the made-up prompt while the rest of the body is written.
constexpr std::string_view kPlaceholder = "<the prompt is made up for each request>";

constexpr std::array kCharacters{"a lighthouse keeper", "a tram driver", "an astronomer", "a beekeeper",
                                 "a mapmaker",          "a night nurse", "a clockmaker",  "a ferry pilot"};
constexpr std::array kPlaces{"a flooded town",  "a desert railway", "an empty library", "a mountain pass",
                             "a winter market", "a space station",  "a fishing port",   "an old theatre"};

/// Is discarded if the text is not JSON.
Json parse(std::string_view text) {
  const auto limit_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > kDeepestJson) throw UsageError(fmt::format("it nests deeper than {} levels", kDeepestJson));
    return true;
  };
  return Json::parse(text, limit_depth, /*allow_exceptions=*/false);
}

std::string dump(const Json& body) {
  return body.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// A body with all but its prompt.
Json common_members(const ChatBodies::Settings& settings) {
  const Json extra = settings.body ? parse(*settings.body) : Json::object();
  if (!extra.is_object())
    throw UsageError("for chat it must be a JSON object of members to add, like {\"ignore_eos\": true}");
  // Servers refuse the two names for the limit together.
  const bool uses_old_name = settings.takes_plain_prompt || extra.contains("max_tokens");
  const char* limit = uses_old_name ? "max_tokens" : "max_completion_tokens";
  Json body{{limit, ChatBodies::kDefaultMaxTokens}, {"stream", true}};
  body["stream_options"]["include_usage"] = true;
  body.merge_patch(extra);
  if (body["stream"] != true) throw UsageError("chat measures streams, so \"stream\" must stay true");
  // The tokens of several answers at once would seem to come that much faster.
  if (body.contains("n") && body["n"] != 1)
    throw UsageError("chat times one answer to each request, so \"n\" must stay 1");
  if (settings.model) body["model"] = *settings.model;
  if (settings.max_tokens) body[limit] = *settings.max_tokens;
  return body;
}

/// `entry` is a prompt, or an object that holds one.
Json with_prompt(Json body, const Json& entry, bool takes_plain_prompt) {
  if (!takes_plain_prompt && entry.contains("messages") && entry["messages"].is_array()) {
    body["messages"] = entry["messages"];
    return body;
  }
  const Json& prompt = entry.contains("prompt") ? entry["prompt"] : entry;
  if (!prompt.is_string()) {
    throw UsageError(takes_plain_prompt
                         ? "it is not an object with the text \"prompt\""
                         : "it is not an object with the text \"prompt\" or the list \"messages\"");
  }
  if (takes_plain_prompt) {
    body["prompt"] = prompt;
  } else {
    body["messages"] = Json::array({Json{{"role", "user"}, {"content", prompt}}});
  }
  return body;
}

/// A plain prompt may begin with a bracket too, as `[INST]` does.
bool begins_like_json_list(std::string_view text) {
  return text.starts_with('[') && trim(text.substr(1)).find_first_of("\"{") == 0;
}

/// JSON behind a comment or a Markdown fence would otherwise be sent line by line, as plain prompts.
void refuse_preamble_to_json(std::string_view text) {
  const auto is_preamble = [&] {
    return text.starts_with("```") || text.starts_with("//") || text.starts_with('#');
  };
  if (!is_preamble()) return;
  for (; is_preamble(); text = trim(text)) take_until(text, '\n');
  if (text.starts_with('{') || begins_like_json_list(text))
    throw UsageError("the file has a comment or a Markdown fence before its JSON; remove it");
}

/// The file is a JSON list, JSON objects one to a line, or plain prompts one to a line.
std::vector<std::string> bodies_from_file(const Json& common, const ChatBodies::Settings& settings) {
  std::vector<std::string> bodies;
  std::size_t total = 0;
  const auto add = [&](const Json& entry, std::string_view unit, std::size_t place) {
    try {
      total += bodies.emplace_back(dump(with_prompt(common, entry, settings.takes_plain_prompt))).size();
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{} {}: {}", unit, place, error.what()));
    }
    if (total > kLargestTotal)
      throw UsageError("the requests are over the limit of " + format_size(kLargestTotal));
  };
  std::string_view text = *settings.prompts;
  const std::string_view whole = trim(text);
  if (const Json document = parse(whole); document.is_structured()) {
    for (const Json& entry : document.is_array() ? document : Json::array({document}))
      add(entry, "entry", bodies.size() + 1);
  } else if (begins_like_json_list(whole)) {
    throw UsageError("the file begins like a JSON list, but is not valid JSON");
  } else {
    refuse_preamble_to_json(whole);
    const bool holds_objects = whole.starts_with('{');
    for (std::size_t number = 1; !text.empty(); ++number) {
      const std::string_view line = trim(take_until(text, '\n'));
      if (!line.empty()) add(holds_objects ? parse(line) : Json(line), "line", number);
    }
  }
  if (bodies.empty()) throw UsageError("the file has no prompt");
  return bodies;
}

}  // namespace

ChatBodies::ChatBodies(const Settings& settings) {
  const Json common = for_flag("body", [&] { return common_members(settings); });
  if (common.contains("messages") || common.contains("prompt")) {
    if (settings.prompts) throw contradiction("prompts", "body", "the body has a prompt of its own");
    given_ = {dump(common)};
  } else if (settings.prompts) {
    given_ = for_flag("prompts", [&] { return bodies_from_file(common, settings); });
  } else {
    const std::string text = dump(with_prompt(common, Json(kPlaceholder), settings.takes_plain_prompt));
    const std::size_t place = text.find(kPlaceholder);
    before_prompt_ = text.substr(0, place);
    // Without a chat template, a model takes a finished sentence for the end of the text, and writes nothing.
    after_prompt_ = settings.takes_plain_prompt ? " Once upon a time," : "";
    after_prompt_ += text.substr(place + kPlaceholder.size());
  }
}

std::optional<std::size_t> ChatBodies::prompt_count() const {
  return given_.empty() ? std::nullopt : std::optional(given_.size());
}

std::string_view ChatBodies::body(std::uint64_t number, Random& random, std::string& storage) const {
  if (!given_.empty()) return given_[number % given_.size()];
  storage = before_prompt_;
  // A prefix cache stops helping at the first token that differs, so the random digits come first.
  const std::uint64_t tag = random.below(1'000'000'000'000);
  const char* character = kCharacters[random.below(kCharacters.size())];
  const char* place = kPlaces[random.below(kPlaces.size())];
  fmt::format_to(std::back_inserter(storage), "{:012}. Write a long story about {} in {}.", tag, character,
                 place);
  return storage += after_prompt_;
}

}  // namespace hello::load
