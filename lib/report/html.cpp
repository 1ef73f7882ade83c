#include "report/html.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/version.hpp"

namespace hello::report {
namespace {

constexpr std::string_view kPageStyle = R"(
:root{color-scheme:light dark;--paper:#fff;--ink:#1c2128;--soft:#57606a;--rule:#d8dee4;--good:#0072b2;--bad:#b84a00}
@media (prefers-color-scheme:dark){:root{--paper:#14181d;--ink:#e6eaee;--soft:#a3adb8;--rule:#343c46;--good:#56b4e9;--bad:#ff9550}}
body{margin:0 auto;padding:24px 14px;max-width:1200px;background:var(--paper);color:var(--ink);
font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere}
h1{font-size:1.6em;line-height:1.25;margin:0}
h2{font-size:1.15em;margin:1.8em 0 .6em;padding-bottom:.2em;border-bottom:1px solid var(--rule)}
.note,dt,footer{color:var(--soft)}
.note{margin:.4em 0}
.headline{margin:.8em 0;font-size:1.35em;font-weight:600}
.verdict{margin:1em 0;padding:.6em .9em;border:1px solid var(--rule);border-left:6px solid var(--good);font-size:1.1em}
.verdict.failed{border-left-color:var(--bad)}
.verdict strong{font-size:1.3em;color:var(--good)}
ul{margin:0;padding-left:1.2em}
.tiles{display:grid;grid-template-columns:repeat(auto-fit,minmax(150px,1fr));gap:10px;padding:0;list-style:none}
.tiles li{padding:.6em .9em;border:1px solid var(--rule);color:var(--soft);font-size:.9em}
.tiles strong{display:block;color:var(--ink);font-size:1.75em;line-height:1.3}
.checks dt{color:var(--good);font-weight:600;white-space:nowrap}
.failed strong,.checks .failed{color:var(--bad)}
dl{display:grid;grid-template-columns:fit-content(40%) 1fr;gap:.25em 1.2em;margin:0}
dd{margin:0}
summary{margin:.6em 0;cursor:pointer;color:var(--good)}
/* A shadow at the right edge shows that there is more. The paper covers it once the end is in view. */
.scroll{overflow-x:auto;background:linear-gradient(var(--paper) 0 0) right/16px 100% no-repeat local,
linear-gradient(90deg,#8880,#8888) right/14px 100% no-repeat}
.scroll+.scroll,.scroll+.figures,.note+.figures,.figures+.scroll{margin-top:1.5em}
table{border-collapse:collapse;font-size:.88em;font-variant-numeric:tabular-nums;overflow-wrap:normal}
th,td{padding:.3em .45em;border-bottom:1px solid var(--rule);text-align:left;vertical-align:top}
th{vertical-align:bottom}
td:first-child{white-space:pre-wrap}
.figure{text-align:right}
td.figure{white-space:nowrap}
td.long{overflow-wrap:anywhere;min-width:6em}
.figures{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,360px),1fr));gap:20px 32px}
figure{margin:0;break-inside:avoid}
figure svg{display:block;width:100%;height:auto}
footer{margin-top:2.5em;font-size:.85em}
@media (max-width:600px){h1{font-size:1.25em}.tiles li{padding:.5em}
.stacks tr,.stacks td{display:block;text-align:left}.stacks tr:first-child{display:none}
.stacks table{width:100%}.stacks tr{padding:.5em 0;border-bottom:1px solid var(--rule)}
.stacks td{padding:0 0 0 5.5em;border:0}
.stacks td::before{content:attr(data-label);float:left;margin-left:-5.5em;color:var(--soft)}}
@media print{.scroll{overflow:visible}table{font-size:.7em}}
)";

}  // namespace

std::string escape(std::string_view text) {
  std::string escaped;
  const std::string safe = printable(text, 4000);
  for (std::string_view rest = safe; !rest.empty(); rest.remove_prefix(1)) {
    if (rest.starts_with("\xef\xbf\xbe") || rest.starts_with("\xef\xbf\xbf")) {
      escaped += '?';  // XML forbids these two characters, even as references.
      rest.remove_prefix(2);
    } else if (std::string_view("&<>\"'").find(rest[0]) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(rest[0]));
    } else {
      escaped += rest[0];
    }
  }
  return escaped;
}

std::string html_headline(std::string_view text) {
  return text.empty() ? "" : fmt::format("<p class=\"headline\">{}</p>\n", escape(text));
}

std::string html_verdict(bool passed, std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  return fmt::format("<p class=\"verdict{}\"><strong>{}</strong>{}</p>\n", passed ? "" : " failed",
                     escape(text.substr(0, colon)), escape(text.substr(colon)));
}

std::string html_tiles(const std::vector<Tile>& tiles) {
  std::string html;
  for (const Tile& tile : tiles) {
    html += fmt::format("<li{}>{} <strong>{}</strong> {}</li>\n", tile.is_bad ? " class=\"failed\"" : "",
                        escape(tile.label), escape(tile.figure), escape(tile.detail));
  }
  return html.empty() ? "" : "<ul class=\"tiles\">\n" + html + "</ul>\n";
}

std::string html_checks(std::vector<Fact> checks) {
  const auto is_missed = [](const Fact& check) { return check.label == "Missed"; };
  std::ranges::stable_partition(checks, is_missed);
  std::string html;
  for (const Fact& check : checks) {
    html += fmt::format("<dt{}>{}</dt><dd>{}</dd>\n", is_missed(check) ? " class=\"failed\"" : "",
                        escape(check.label), escape(check.text));
  }
  return html.empty() ? "" : "<dl class=\"checks\">\n" + html + "</dl>\n";
}

std::string html_list(const std::vector<std::string>& items) {
  std::string html;
  for (const std::string& item : items) html += fmt::format("<li>{}</li>\n", escape(item));
  return html.empty() ? "" : "<ul>\n" + html + "</ul>\n";
}

std::string html_facts(const std::vector<Fact>& facts) {
  std::string html;
  for (const auto& [label, text] : facts) {
    if (!text.empty()) html += fmt::format("<dt>{}</dt><dd>{}</dd>\n", escape(label), escape(text));
  }
  return html.empty() ? "" : "<dl>\n" + html + "</dl>\n";
}

std::string html_note(std::string_view text) {
  return fmt::format("<p class=\"note\">{}</p>\n", escape(text));
}

std::string html_paragraph(std::string_view text) {
  return fmt::format("<p>{}</p>\n", escape(text));
}

std::string html_folded(std::string_view summary, std::string_view html) {
  return html.empty() ? ""
                      : fmt::format("<details><summary>{}</summary>\n{}</details>\n", escape(summary), html);
}

std::string html_table(const Table& table, OnPhone on_phone) {
  if (table.size() < 2) return {};
  std::vector<std::string_view> classes;
  classes.reserve(table[0].size());
  for (std::size_t i = 0; i < table[0].size(); ++i)
    classes.emplace_back(holds_figures(table, i) ? " class=\"figure\"" : "");
  const bool stacks = on_phone == OnPhone::kStacks;
  std::string html = fmt::format("<div class=\"scroll{}\" tabindex=\"0\"><table>\n", stacks ? " stacks" : "");
  for (const Row& row : table) {
    html += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      // Long text may break anywhere, so that a URL or a warning's code does not push columns out of sight.
      const std::string_view attribute =
          classes.at(i).empty() && row[i].size() > 14 ? " class=\"long\"" : classes[i];
      const std::string label = stacks ? fmt::format(" data-label=\"{}\"", escape(table[0][i])) : "";
      html += fmt::format("<{0}{1}{2}>{3}</{0}>", &row == table.data() ? "th" : "td", attribute, label,
                          escape(row[i]));
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string html_section(std::string_view heading, std::string_view html) {
  return html.empty() ? "" : fmt::format("<section>\n<h2>{}</h2>\n{}</section>\n", escape(heading), html);
}

std::string html_figures(const std::vector<std::string>& html) {
  std::string figures;
  for (const std::string& each : html) figures += fmt::format("<figure>{}</figure>\n", each);
  return figures.empty() ? "" : "<div class=\"figures\">\n" + figures + "</div>\n";
}

std::string html_page(std::string_view title, std::string_view subtitle, std::string_view html) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}{3}<footer>Drawn by performance {4}. Only valid responses count towards rates. 1 Mbps is 1,000,000 bit/s.</footer>
</body>
</html>
)",
                     escape(title), kPageStyle, html_note(subtitle), html, version());
}

}  // namespace hello::report
