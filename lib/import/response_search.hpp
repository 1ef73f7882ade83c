#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/patterns.hpp"
#include "import/recording.hpp"
#include "json/value.hpp"

namespace hello::load::import {

/// One response, taken apart into the texts that a capture can read.
class ResponseSearch {
 public:
  struct Text {
    std::string_view kind;  ///< `json`, `header`, `cookie`, or `regex` for a body that is not JSON.
    std::string key;
    std::string text;
  };

  explicit ResponseSearch(const RecordedResponse& response);

  const std::vector<Text>& texts() const { return texts_; }
  /// The name and type of each field of the page's forms.
  const NameValues& fields() const { return fields_; }

  /// A capture that is known to take `value` from this response. `name` is what the request called it.
  /// Without `in_pages`, only a whole header, cookie or JSON value counts.
  std::optional<json::Value> find(std::string_view name, const std::string& value, bool in_pages) const;

 private:
  /// Where the value of an HTML attribute stands in the body.
  struct Attribute {
    std::size_t start = 0;
    std::size_t size = 0;
    // Its element's `name` or else `id`, and where that stands with its quotes.
    std::string label;
    std::size_t label_start = 0;
    std::size_t label_size = 0;
  };

  void add_leaves(const json::Value& value, const std::string& pointer);
  void read_page(std::string_view page);
  const Attribute* attribute_around(const Text& text, std::string_view part) const;
  std::optional<json::Value> capture_of(const Text& text, std::string_view part,
                                        const std::string& value) const;

  std::vector<Text> texts_;
  std::vector<Attribute> attributes_;
  NameValues fields_;
};

}  // namespace hello::load::import
