#include <fmt/format.h>

#include <algorithm>

#include "services/httpbin/handlers.hpp"

// The sample documents. They have the types and the structure of httpbin's, with words of our own.

namespace hello::server::httpbin {
namespace {

constexpr std::uint64_t kMostLinks = 200;

void send_sample(Call& call, std::string_view type, std::string_view text) {
  call.response.content_type = type;
  call.response.body = http::Body(text);
}

}  // namespace

void sample_html(Call& call) {
  send_sample(call, kHtml, R"(<!DOCTYPE html>
<html lang="en">
  <head>
    <title>The lighthouse log</title>
  </head>
  <body>
    <h1>The lighthouse log</h1>
    <div>
      <p>
        The keeper wrote down every ship that passed, with the hour at which it was due and the hour at
        which it came. Most nights the two columns agreed, and nobody read them. On the night of the fog
        no ship came at all, and a careless keeper would have left the page empty and called it a quiet
        night. This one wrote down each ship that was due, and beside it how long the harbour had waited.
      </p>
    </div>
  </body>
</html>
)");
}

void sample_xml(Call& call) {
  send_sample(call, "application/xml", R"(<?xml version="1.0" encoding="us-ascii"?>
<!-- A short talk -->
<slideshow title="Timing a request" date="undated" author="hello">
  <slide type="all">
    <title>Start the clock when the request is due</title>
  </slide>
  <slide type="all">
    <title>What to report</title>
    <item>The <em>slowest</em> responses</item>
    <item/>
    <item>The responses that were <em>wrong</em></item>
  </slide>
</slideshow>
)");
}

void sample_json(Call& call) {
  send_sample(call, "application/json", R"({
  "slideshow": {
    "author": "hello",
    "date": "undated",
    "slides": [
      {"title": "Start the clock when the request is due", "type": "all"},
      {"items": ["The slowest responses", "The responses that were wrong"], "title": "What to report", "type": "all"}
    ],
    "title": "Timing a request"
  }
}
)");
}

void sample_utf8(Call& call) {
  send_sample(call, kHtml, R"(<h1>Unicode Demo</h1>
<pre>
One byte:     plain letters and 0123456789
Two bytes:    Grüße, ¿qué tal?, καλημέρα, здравствуйте, שלום, مرحبا
Three bytes:  こんにちは, 你好, 안녕하세요, नमस्ते, สวัสดี, € ∑ √ ≠ ∞
Four bytes:   𝄞 𐍈 🌍 🚀
Boxes:        ┌─┬─┐ └─┴─┘
</pre>
)");
}

void sample_form(Call& call) {
  send_sample(call, kHtml, R"(<!DOCTYPE html>
<html lang="en">
  <head>
    <title>Order</title>
  </head>
  <body>
    <form method="post" action="/post">
      <p><label>Name <input name="custname"></label></p>
      <p><label>Phone <input type="tel" name="custtel"></label></p>
      <p><label>Email <input type="email" name="custemail"></label></p>
      <p>
        <label><input type="radio" name="size" value="small"> Small</label>
        <label><input type="radio" name="size" value="medium"> Medium</label>
        <label><input type="radio" name="size" value="large"> Large</label>
      </p>
      <p>
        <label><input type="checkbox" name="topping" value="bacon"> Bacon</label>
        <label><input type="checkbox" name="topping" value="cheese"> Cheese</label>
        <label><input type="checkbox" name="topping" value="onion"> Onion</label>
        <label><input type="checkbox" name="topping" value="mushroom"> Mushroom</label>
      </p>
      <p><label>Deliver at <input type="time" name="delivery"></label></p>
      <p><label>Notes <textarea name="comments"></textarea></label></p>
      <p><button>Send the order</button></p>
    </form>
  </body>
</html>
)");
}

void robots(Call& call) {
  send_sample(call, "text/plain", "User-agent: *\nDisallow: /deny\n");
}

void deny(Call& call) {
  send_sample(call, "text/plain", "/robots.txt asks robots to keep away from this page.\n");
}

void links(Call& call) {
  if (call.segments.size() == 1) return call.redirect(fmt::format("/links/{}/0", call.whole_segment(0)));
  const std::uint64_t count = std::clamp<std::uint64_t>(call.whole_segment(0), 1, kMostLinks);
  const std::uint64_t current = call.whole_segment(1);
  std::string& out = call.response.storage;
  out += "<html><head><title>Links</title></head><body>";
  for (std::uint64_t page = 0; page < count; ++page)
    out += page == current ? fmt::format("{} ", page)
                           : fmt::format("<a href='/links/{0}/{1}'>{1}</a> ", count, page);
  out += "</body></html>";
  call.send_stored(kHtml);
}

}  // namespace hello::server::httpbin
