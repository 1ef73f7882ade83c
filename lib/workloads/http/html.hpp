#pragma once

#include <functional>
#include <string_view>
#include <vector>

namespace hello::load {

/// The views last as long as the call that is given the element.
struct HtmlElement {
  struct Attribute {
    std::string_view name;     ///< In lower case.
    std::string_view value;    ///< Decoded.
    std::string_view written;  ///< The value as a part of the page, without its quotes.
  };

  std::string_view start_tag;  ///< A part of the page.
  std::vector<Attribute> attributes;
};

/// Parses a page as a browser does, and visits the elements that have attributes, in their order.
void for_each_element(std::string_view page, const std::function<void(const HtmlElement&)>& visit);

}  // namespace hello::load
