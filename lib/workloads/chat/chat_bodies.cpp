#include "workloads/chat/chat_bodies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <span>

#include "base/regex.hpp"
#include "base/text.hpp"
#include "cli/flag_values.hpp"
#include "json/document.hpp"

namespace hello::load {
namespace {

constexpr json::Rules kChatRules{.deepest = 64};
constexpr std::int64_t kDefaultMaxTokens = 128;
constexpr std::array kLimitNames{"max_tokens", "max_completion_tokens"};

/// Stands for a made-up prompt while its messages are written.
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

/// Ollama knows only `max_tokens`, OpenAI's reasoning models refuse it, and some servers refuse both names
/// together.
const char* name_of_limit(const ChatBodies::Settings& settings, const json::Value& extra) {
  for (const char* name : kLimitNames) {
    const json::Value* given = extra.find(name);
    if (given != nullptr && !given->is_null()) return name;
  }
  static const Regex kReasoningModel(R"((?i)(.*/)?(o\d|gpt-[5-9]).*)");
  const json::Value* named = extra.find("model");
  const bool is_openai =
      settings.host.ends_with(".openai.com") || settings.host.ends_with(".openai.azure.com") ||
      kReasoningModel.matches(settings.model.value_or(named != nullptr ? named->text : ""));
  return kLimitNames[is_openai && !settings.takes_plain_prompt ? 1 : 0];
}

/// A body with all but its prompt.
json::Value common_members(const ChatBodies::Settings& settings) {
  constexpr std::string_view kAdvice =
      R"(for chat it must be a JSON object of members to add, like {"ignore_eos": true})";
  const json::Value extra =
      settings.body ? json::parse(*settings.body, {.deepest = kChatRules.deepest, .advice = kAdvice})
                    : json::object();
  if (!extra.is_object()) throw UsageError(std::string(kAdvice));
  const char* limit = name_of_limit(settings, extra);
  json::Value body;
  body.set(limit, json::integer(kDefaultMaxTokens));
  body.set("stream", json::boolean(true));
  body.member("stream_options").set("include_usage", json::boolean(true));
  merge_into(body, extra);
  // Either name set to null asks for no limit.
  for (const char* name : kLimitNames) {
    if (extra.find(name) != nullptr && extra.find(limit) == nullptr)
      std::erase_if(body.items, [&](const json::Value& each) { return each.name == limit; });
  }
  if (body.member("stream").dump() != "true")
    throw UsageError("chat measures streams, so \"stream\" must stay true");
  // The tokens of several answers at once would seem to come that much faster.
  if (const json::Value* answers = body.find("n"); answers != nullptr && answers->to_number() != 1)
    throw UsageError("chat times one answer to each request, so \"n\" must stay 1");
  if (settings.model) body.set("model", json::string(*settings.model));
  if (settings.max_tokens) body.set(limit, json::integer(static_cast<std::int64_t>(*settings.max_tokens)));
  return body;
}

/// The first thing that a person said in a ShareGPT conversation.
const json::Value* first_human_turn(const json::Value& turns) {
  static const Regex kNoPerson(R"((?i)\W*(system|(chat)?gpt|bing|bard|assistant|model|tool)\W*)");
  for (const json::Value& turn : turns.items) {
    const json::Value* from = turn.find("from");
    if (from == nullptr || !kNoPerson.matches(from->text))
      return from != nullptr && turn.find("value") != nullptr ? turn.find("value") : &turn;
  }
  return nullptr;
}

/// The last member of the body for `entry`, which is a prompt or an object that holds one. Empty for a
/// conversation in which only the model speaks, as ShareGPT has some.
std::string prompt_member(const json::Value& entry, bool takes_plain_prompt) {
  const json::Value* messages = entry.find("messages");
  if (!takes_plain_prompt && messages != nullptr && messages->is_array())
    return "\"messages\":" + messages->dump();
  const json::Value* prompt = entry.is_object() ? entry.find("prompt") : &entry;
  if (prompt == nullptr) prompt = entry.find("text");
  if (const json::Value* turns = entry.find("conversations");
      prompt == nullptr && turns != nullptr && turns->is_array()) {
    prompt = first_human_turn(*turns);
    if (prompt == nullptr || (prompt->is_string() && prompt->text.empty())) return {};
  }
  if (prompt == nullptr || !prompt->is_string()) {
    throw UsageError(
        fmt::format(R"(it is not an object with the text "prompt" or "text", or the list {}"conversations")",
                    takes_plain_prompt ? "" : "\"messages\" or "));
  }
  if (takes_plain_prompt) return "\"prompt\":" + prompt->dump();
  return fmt::format(R"("messages":[{{"role":"user","content":{}}}])", prompt->dump());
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
std::vector<std::string> prompts_from_file(const ChatBodies::Settings& settings) {
  std::vector<std::string> prompts;
  const auto add = [&](std::string_view unit, std::size_t place, const auto& read_entry) {
    try {
      std::string member = prompt_member(read_entry(), settings.takes_plain_prompt);
      if (!member.empty()) prompts.push_back(std::move(member));
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{} {}: {}", unit, place, error.what()));
    }
  };
  std::string_view text = *settings.prompts;
  const std::string_view whole = trim(text);
  const std::optional<json::Value> document =
      begins_like_json_list(whole) ? json::parse(text, kChatRules) : json::try_parse(text, kChatRules);
  if (document && document->is_structured()) {
    std::size_t number = 0;
    for (const json::Value& entry :
         document->is_array() ? std::span(document->items) : std::span(&*document, 1))
      add("entry", ++number, [&]() -> const json::Value& { return entry; });
  } else {
    refuse_preamble_to_json(whole);
    const bool holds_objects = whole.starts_with('{');
    for (std::size_t number = 1; !text.empty(); ++number) {
      const std::string_view line = trim(take_until(text, '\n'));
      if (line.empty()) continue;
      add("line", number, [&] { return holds_objects ? json::parse(line, kChatRules) : json::string(line); });
    }
  }
  if (prompts.empty()) throw UsageError("the file has no prompt");
  return prompts;
}

}  // namespace

ChatBodies::ChatBodies(const Settings& settings) {
  const json::Value common = for_flag("body", [&] { return common_members(settings); });
  for (const char* name : kLimitNames) {
    const json::Value* limit = common.find(name);
    if (const auto tokens = limit != nullptr ? to_unsigned(limit->text) : std::nullopt; tokens > 0U)
      most_tokens_ = std::max(most_tokens_, tokens);
  }
  before_prompt_ = common.dump();
  if (common.find("messages") != nullptr || common.find("prompt") != nullptr) {
    if (settings.prompts) throw contradiction("prompts", "body", "the body has a prompt of its own");
    given_ = {""};
    return;
  }
  before_prompt_.back() = ',';
  after_prompt_ = "}";
  if (settings.prompts) {
    given_ = for_flag("prompts", [&] { return prompts_from_file(settings); });
    return;
  }
  const std::string member = prompt_member(json::string(kPlaceholder), settings.takes_plain_prompt);
  const std::size_t place = member.find(kPlaceholder);
  before_prompt_ += member.substr(0, place);
  // Without a chat template, a model takes a finished sentence for the end of the text, and writes nothing.
  after_prompt_ = fmt::format("{}{}}}", settings.takes_plain_prompt ? " Once upon a time," : "",
                              member.substr(place + kPlaceholder.size()));
}

std::optional<std::size_t> ChatBodies::prompt_count() const {
  return given_.empty() ? std::nullopt : std::optional(given_.size());
}

std::string_view ChatBodies::body(std::uint64_t number, Random& random, std::string& storage) const {
  storage = before_prompt_;
  if (!given_.empty()) return storage.append(given_[number % given_.size()]).append(after_prompt_);
  // A prefix cache stops helping at the first token that differs, so the random digits come first.
  const std::uint64_t tag = random.below(1'000'000'000'000);
  const char* character = kCharacters[random.below(kCharacters.size())];
  const char* place = kPlaces[random.below(kPlaces.size())];
  fmt::format_to(std::back_inserter(storage), "{:012}. Write a long story about {} in {}.", tag, character,
                 place);
  return storage += after_prompt_;
}

}  // namespace hello::load
