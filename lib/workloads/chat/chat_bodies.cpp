#include "workloads/chat/chat_bodies.hpp"

#include <fmt/format.h>

#include <array>
#include <iterator>
#include <span>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/flag_values.hpp"
#include "json/document.hpp"

namespace hello::load {
namespace {

constexpr json::Rules kChatRules{.deepest = 64};
constexpr std::size_t kLargestTotal = 1024 * kMiB;

/// Stands for the made-up prompt while the rest of the body is written.
constexpr std::string_view kPlaceholder = "<the prompt is made up for each request>";

constexpr std::array kCharacters{"a lighthouse keeper", "a tram driver", "an astronomer", "a beekeeper",
                                 "a mapmaker",          "a night nurse", "a clockmaker",  "a ferry pilot"};
constexpr std::array kPlaces{"a flooded town",  "a desert railway", "an empty library", "a mountain pass",
                             "a winter market", "a space station",  "a fishing port",   "an old theatre"};

/// As in a JSON merge patch, objects are merged and null removes a member.
void merge_into(json::Value& body, const json::Value& extra) {
  for (const json::Value& member : extra.items) {
    const json::Value* known = body.find(member.name);
    if (member.is_null()) {
      std::erase_if(body.items, [&](const json::Value& each) { return each.name == member.name; });
    } else if (member.is_object() && known != nullptr && known->is_object()) {
      merge_into(body.member(member.name), member);
    } else {
      body.set(member.name, member);
    }
  }
}

/// A body with all but its prompt.
json::Value common_members(const ChatBodies::Settings& settings) {
  constexpr std::string_view kAdvice =
      R"(for chat it must be a JSON object of members to add, like {"ignore_eos": true})";
  const json::Value extra =
      settings.body ? json::parse(*settings.body, {.deepest = kChatRules.deepest, .advice = kAdvice})
                    : json::object();
  if (!extra.is_object()) throw UsageError(std::string(kAdvice));
  // Servers refuse the two names for the limit together.
  const bool uses_old_name = settings.takes_plain_prompt || extra.find("max_tokens") != nullptr;
  const char* limit = uses_old_name ? "max_tokens" : "max_completion_tokens";
  json::Value body;
  body.set(limit, json::integer(ChatBodies::kDefaultMaxTokens));
  body.set("stream", json::boolean(true));
  body.member("stream_options").set("include_usage", json::boolean(true));
  merge_into(body, extra);
  if (body.member("stream").dump() != "true")
    throw UsageError("chat measures streams, so \"stream\" must stay true");
  // The tokens of several answers at once would seem to come that much faster.
  if (const json::Value* answers = body.find("n"); answers != nullptr && answers->to_number() != 1)
    throw UsageError("chat times one answer to each request, so \"n\" must stay 1");
  if (settings.model) body.set("model", json::string(*settings.model));
  if (settings.max_tokens) body.set(limit, json::integer(static_cast<std::int64_t>(*settings.max_tokens)));
  return body;
}

/// `entry` is a prompt, or an object that holds one.
std::string with_prompt(json::Value body, const json::Value& entry, bool takes_plain_prompt) {
  const json::Value* messages = entry.find("messages");
  const json::Value* prompt = entry.is_object() ? entry.find("prompt") : &entry;
  if (!takes_plain_prompt && messages != nullptr && messages->is_array()) {
    body.set("messages", *messages);
  } else if (prompt == nullptr || !prompt->is_string()) {
    throw UsageError(takes_plain_prompt
                         ? "it is not an object with the text \"prompt\""
                         : "it is not an object with the text \"prompt\" or the list \"messages\"");
  } else if (takes_plain_prompt) {
    body.set("prompt", *prompt);
  } else {
    json::Value message;
    message.set("role", json::string("user"));
    message.set("content", *prompt);
    body.set("messages", json::array({message}));
  }
  return body.dump();
}

/// A plain prompt may begin with a bracket too, as `[INST]` does.
bool begins_like_json_list(std::string_view text) {
  const std::size_t first = text.find_first_not_of("[] \t\n");
  return text.starts_with('[') &&
         (first == std::string_view::npos || text[first] == '"' || text[first] == '{');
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
std::vector<std::string> bodies_from_file(const json::Value& common, const ChatBodies::Settings& settings) {
  std::vector<std::string> bodies;
  std::size_t total = 0;
  const auto add = [&](std::string_view unit, std::size_t place, const auto& read_entry) {
    try {
      total += bodies.emplace_back(with_prompt(common, read_entry(), settings.takes_plain_prompt)).size();
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{} {}: {}", unit, place, error.what()));
    }
    if (total > kLargestTotal)
      throw UsageError("the requests are over the limit of " + format_size(kLargestTotal));
  };
  std::string_view text = *settings.prompts;
  const std::string_view whole = trim(text);
  const std::optional<json::Value> document =
      begins_like_json_list(whole) ? json::parse(text, kChatRules) : json::try_parse(text, kChatRules);
  if (document && document->is_structured()) {
    for (const json::Value& entry :
         document->is_array() ? std::span(document->items) : std::span(&*document, 1))
      add("entry", bodies.size() + 1, [&] { return entry; });
  } else {
    refuse_preamble_to_json(whole);
    const bool holds_objects = whole.starts_with('{');
    for (std::size_t number = 1; !text.empty(); ++number) {
      const std::string_view line = trim(take_until(text, '\n'));
      if (line.empty()) continue;
      add("line", number, [&] { return holds_objects ? json::parse(line, kChatRules) : json::string(line); });
    }
  }
  if (bodies.empty()) throw UsageError("the file has no prompt");
  return bodies;
}

}  // namespace

ChatBodies::ChatBodies(const Settings& settings) {
  const json::Value common = for_flag("body", [&] { return common_members(settings); });
  if (common.find("messages") != nullptr || common.find("prompt") != nullptr) {
    if (settings.prompts) throw contradiction("prompts", "body", "the body has a prompt of its own");
    given_ = {common.dump()};
  } else if (settings.prompts) {
    given_ = for_flag("prompts", [&] { return bodies_from_file(common, settings); });
  } else {
    const std::string text = with_prompt(common, json::string(kPlaceholder), settings.takes_plain_prompt);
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
