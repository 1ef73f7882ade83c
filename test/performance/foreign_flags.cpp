#include "foreign_flags.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/flag_warnings.hpp"

namespace hello::performance {
namespace {

enum class Tool { kWrk, kGoWrk, kCurl };

enum class Form {
  kValue,    ///< Takes a value, which ours takes too.
  kSwitch,   ///< Turns ours on. Go's flags also allow `=true` and `=false`.
  kNegated,  ///< Turns ours off.
};

struct Spelling {
  Tool tool;
  std::string_view name;  ///< A name of one letter takes one dash, and a longer name one or two.
  Form form;
  std::string_view ours;     ///< Empty if what it asks for is always so here, or if there is a `warning`.
  std::string_view prefix;   ///< Goes in front of the value.
  std::string_view warning;  ///< Why it has no effect.
};

// Flags that are spelled as ours, such as -c, -d, -t, -s, -H, -M, -R and --timeout, need no row. wrk's -L has
// none because -L follows redirects here.
constexpr Spelling kSpellings[] = {
    {Tool::kWrk, "connections", Form::kValue, "num_connections"},
    {Tool::kWrk, "threads", Form::kValue, "num_threads"},
    {Tool::kWrk, "latency", Form::kSwitch},
    {Tool::kWrk, "?", Form::kSwitch, "help"},
    // wrk2's uncorrected latency is the report's service time.
    {Tool::kWrk, "u_latency", Form::kSwitch},
    {Tool::kWrk, "U", Form::kSwitch},
    {Tool::kWrk, "batch_latency", Form::kSwitch, "", "", "each response of a batch is timed"},
    {Tool::kWrk, "B", Form::kSwitch, "", "", "each response of a batch is timed"},

    {Tool::kGoWrk, "no-ka", Form::kNegated, "keep_alive"},
    {Tool::kGoWrk, "no-vr", Form::kSwitch, "insecure"},
    {Tool::kGoWrk, "no-c", Form::kNegated, "compressed"},
    {Tool::kGoWrk, "redir", Form::kSwitch, "follow_redirects"},
    {Tool::kGoWrk, "http", Form::kSwitch, "", "",
     "HTTP/2 is never negotiated; write --http2 to insist on it"},
    {Tool::kGoWrk, "cpus", Form::kValue, "num_threads"},
    {Tool::kGoWrk, "host", Form::kValue, "header", "Host: "},
    {Tool::kGoWrk, "f", Form::kValue, "targets"},
    {Tool::kGoWrk, "ca", Form::kValue, "ca_cert"},
    {Tool::kGoWrk, "cert", Form::kValue, "client_cert"},
    {Tool::kGoWrk, "key", Form::kValue, "client_key"},

    {Tool::kCurl, "X", Form::kValue, "method"},
    {Tool::kCurl, "request", Form::kValue, "method"},
    {Tool::kCurl, "k", Form::kSwitch, "insecure"},
    {Tool::kCurl, "u", Form::kValue, "user"},
    {Tool::kCurl, "location", Form::kSwitch, "follow_redirects"},
    {Tool::kCurl, "cacert", Form::kValue, "ca_cert"},
};

/// An argument that starts with a dash, taken apart.
struct Flag {
  Flag(std::string_view argument, const std::string* following) : has_one_dash(!argument.starts_with("--")) {
    // curl lets the method follow its letter directly.
    const std::size_t end = argument.starts_with("-X") ? 2 : std::min(argument.find('='), argument.size());
    typed = argument.substr(0, end);
    name = typed.substr(has_one_dash ? 1 : 2);
    if (end < argument.size()) attached = argument.substr(argument[end] == '=' ? end + 1 : end);
    value = attached;
    if (!value && following != nullptr && !following->starts_with("--")) value = *following;
  }

  const Spelling* spelling() const {
    const Spelling* found = std::ranges::find(kSpellings, name, &Spelling::name);
    return found == std::end(kSpellings) || (name.size() == 1 && !has_one_dash) ? nullptr : found;
  }

  Translation with_value(std::string_view ours, std::string text) const {
    return {std::string(ours), std::move(text), /*uses_following=*/!attached};
  }

  bool has_one_dash;
  std::string_view typed;
  std::string_view name;
  std::optional<std::string_view> attached;
  std::optional<std::string_view> value;  ///< The attached one, or else the next argument.
};

/// Whether the command has a flag that only go-wrk spells so.
bool is_from_go_wrk(const std::vector<std::string>& arguments) {
  return std::ranges::any_of(arguments, [](const std::string& argument) {
    if (!argument.starts_with('-')) return false;
    const Flag flag(argument, nullptr);
    return flag.has_one_dash && flag.spelling() != nullptr && flag.spelling()->tool == Tool::kGoWrk;
  });
}

Translation translate_switch(const Flag& flag, const Spelling& spelling) {
  const bool is_on = for_flag(flag.name, [&] {
    return parse_choice(flag.attached.value_or("true"), {"false", "true"}) == 1;
  });
  if (is_on && !spelling.warning.empty())
    print_warning(fmt::format("{} has no effect here: {}", flag.typed, spelling.warning));
  return {std::string(spelling.ours), is_on == (spelling.form == Form::kSwitch) ? "true" : "false"};
}

/// curl's `-d` and `--json` take a body, and ours a duration and a file's name. Read as ours, the second
/// would let a run pass that never sent the body.
void refuse_curls_body(const Flag& flag) {
  const std::string_view value = trim(flag.value.value_or(""));
  const bool is_json =
      (value.starts_with('{') && value.ends_with('}') && value.find("{rank}") == value.npos) ||
      (value.starts_with('[') && value.ends_with(']'));
  const bool is_body = is_json || value.starts_with('@');
  constexpr std::string_view kAdvice = "To send a body, as with curl, use --body or --body_file";
  if (flag.typed == "--json" && is_body)
    throw UsageError(fmt::format("--json names the file for the result. {}", kAdvice));
  if (flag.typed == "-d" && (is_body || value.find('=') != value.npos))
    throw UsageError(fmt::format("-d is the --duration. {}", kAdvice));
}

std::optional<Translation> translate(const std::string& argument, const std::string* following,
                                     const std::vector<std::string>& arguments) {
  const Flag flag(argument, following);
  const std::string_view value = flag.value.value_or("");
  refuse_curls_body(flag);
  // These three are our flags too, and have the other tool's meaning only in the form that it uses.
  if (flag.typed == "-body" && value.starts_with('@'))
    return flag.with_value("body_file", std::string(value.substr(1)));
  if (flag.typed == "-T" && to_unsigned(value) && is_from_go_wrk(arguments))
    return flag.with_value("timeout", fmt::format("{}ms", value));
  if (argument == "-v" && arguments.size() == 1) return Translation{"version"};

  const Spelling* spelling = flag.spelling();
  if (spelling == nullptr) return std::nullopt;
  if (spelling->form != Form::kValue) return translate_switch(flag, *spelling);
  if (flag.name == "cpus") {
    // Without a number it is -c with a bad value, and 0 asks for the default.
    const std::optional<std::uint64_t> count = to_unsigned(value);
    if (!count) return std::nullopt;
    if (*count == 0) return flag.with_value("", "");
  }
  if (!flag.value) throw UsageError(fmt::format("{} needs a value", flag.typed));
  return flag.with_value(spelling->ours, fmt::format("{}{}", spelling->prefix, value));
}

}  // namespace

ForeignFlags foreign_flags() {
  ForeignFlags flags{translate};
  for (const Spelling& spelling : kSpellings) {
    if (spelling.name.size() > 3 && !spelling.ours.empty())
      flags.ours_by_name.emplace(spelling.name, spelling.ours);
  }
  // These are only suggested, since curl would also send them with another Content-Type.
  for (const std::string_view name : {"data", "data_raw", "data_binary"})
    flags.ours_by_name.emplace(name, "body");
  return flags;
}

}  // namespace hello::performance
