#pragma once

namespace hello::load {

/// What a user's client does besides sending a request and reading its response.
struct BrowserSettings {
  bool keeps_cookies = false;
  bool follows_redirects = false;
  bool decodes = false;  ///< It asks for compressed bodies, and decodes them.

  bool any() const { return keeps_cookies || follows_redirects || decodes; }
};

}  // namespace hello::load
