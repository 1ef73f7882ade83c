#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace hello {

/// Writes Prometheus's text format.
class MetricsPage {
 public:
  static constexpr std::string_view kContentType = "text/plain; version=0.0.4";

  /// `name="value"`, with the value escaped. It must be UTF-8.
  static std::string label(std::string_view name, std::string_view value) {
    std::string text = fmt::format("{}=\"", name);
    for (const char c : value) {
      if (c == '\\' || c == '"' || c == '\n') text += '\\';
      text += c == '\n' ? 'n' : c;
    }
    return text + '"';
  }

  /// Starts a metric. Without a `type`, one whose name ends in `_total` is a counter, and any other a gauge.
  MetricsPage& metric(std::string_view name, std::string_view help, std::string_view type = "") {
    name_ = name;
    if (type.empty()) type = name.ends_with("_total") ? "counter" : "gauge";
    const std::string heading = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
    // With `common_label` a metric may come again, and its samples must stay together.
    const std::size_t earlier = common_label.empty() ? std::string::npos : text.find(heading);
    if (earlier == std::string::npos) text += heading;
    const std::size_t next = earlier == std::string::npos ? earlier : text.find("\n# HELP", earlier);
    after_ = next == std::string::npos ? 0 : text.size() - next - 1;
    return *this;
  }

  /// `suffix` is for the parts of a histogram or a summary, such as `_count`.
  template <typename Number>
  void sample(Number value, std::string_view labels = "", std::string_view suffix = "") {
    const std::string all =
        fmt::format("{}{}{}", common_label, common_label.empty() || labels.empty() ? "" : ",", labels);
    text.insert(text.size() - after_, all.empty()
                                          ? fmt::format("{}{} {}\n", name_, suffix, value)
                                          : fmt::format("{}{}{{{}}} {}\n", name_, suffix, all, value));
  }

  std::string text;
  std::string common_label;  ///< For every sample from now on.

 private:
  std::string name_;
  std::size_t after_ = 0;  ///< How much of the text follows the current metric.
};

}  // namespace hello
