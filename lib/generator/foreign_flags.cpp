#include "generator/foreign_flags.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "cli/flag_values.hpp"

namespace hello::load {
namespace {

enum class Form {
  kValue,    ///< Takes a value, which ours takes too.
  kSwitch,   ///< Turns ours on. Go's flags also allow `=true` and `=false`.
  kNegated,  ///< Turns ours off.
};

struct Spelling {
  std::string_view name;  ///< A name of one letter takes one dash, and a longer name one or two.
  Form form;
  std::string_view ours;     ///< Empty if what it asks for is always so here, or if there is a `warning`.
  std::string_view prefix;   ///< Goes in front of the value.
  std::string_view warning;  ///< Why it has no effect.
};

// Flags that are spelled as ours, such as -c, -d, -t, -s, -H, -M, -R and --timeout, need no row. wrk's -L has
// none because -L follows redirects here.
constexpr Spelling kSpellings[] = {
    // wrk and wrk2.
    {"connections", Form::kValue, "num_connections"},
    {"threads", Form::kValue, "num_threads"},
    {"latency", Form::kSwitch},
    {"?", Form::kSwitch, "help"},
    // wrk2's uncorrected latency is the report's service time.
    {"u_latency", Form::kSwitch},
    {"U", Form::kSwitch},
    {"batch_latency", Form::kSwitch, "", "", "each response of a batch is timed"},
    {"B", Form::kSwitch, "", "", "each response of a batch is timed"},

    // go-wrk.
    {"no-ka", Form::kNegated, "keep_alive"},
    {"no-vr", Form::kSwitch, "insecure"},
    {"no-c", Form::kNegated, "compressed"},
    {"redir", Form::kSwitch, "follow_redirects"},
    {"http", Form::kSwitch, "", "", "HTTP/2 is never negotiated; write --http2 to insist on it"},
    {"cpus", Form::kValue, "num_threads"},
    {"host", Form::kValue, "header", "Host: "},
    {"f", Form::kValue, "targets"},
    {"ca", Form::kValue, "ca_cert"},
    {"cert", Form::kValue, "client_cert"},
    {"key", Form::kValue, "client_key"},

    // curl.
    {"X", Form::kValue, "method"},
    {"request", Form::kValue, "method"},
    {"k", Form::kSwitch, "insecure"},
    {"u", Form::kValue, "user"},
    {"location", Form::kSwitch, "follow_redirects"},
    {"cacert", Form::kValue, "ca_cert"},
};

/// An argument that starts with a dash, taken apart.
struct TypedFlag {
  TypedFlag(std::string_view argument, const std::string* following)
      : has_one_dash(!argument.starts_with("--")) {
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

Translation translate_switch(const TypedFlag& flag, const Spelling& spelling) {
  const bool is_on = for_flag(
      flag.name, [&] { return parse_choice(flag.attached.value_or("true"), {"false", "true"}) == 1; });
  if (is_on && !spelling.warning.empty())
    print_warning(fmt::format("{} has no effect here: {}", flag.typed, spelling.warning));
  return {std::string(spelling.ours), is_on == (spelling.form == Form::kSwitch) ? "true" : "false"};
}

/// curl's `-d` and `--json` take a body, and ours a duration and a file's name. Read as ours, the second
/// would let a run pass that never sent the body.
void refuse_curls_body(const TypedFlag& flag) {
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

std::optional<Translation> translate(const std::string& argument, const std::string* following) {
  const TypedFlag flag(argument, following);
  const std::string_view value = flag.value.value_or("");
  refuse_curls_body(flag);
  // This is our flag too, and has the other tool's meaning only in the form that it uses.
  if (flag.typed == "-body" && value.starts_with('@'))
    return flag.with_value("body_file", std::string(value.substr(1)));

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

}  // namespace hello::load
