#include "http/server/exchange.hpp"

namespace hello::http {

void Response::set_error(int error_status, std::string_view cause) {
  status = error_status;
  is_error = true;
  trailers.clear();
  content_type = "text/plain; charset=utf-8";
  if (!headers.find("X-Content-Type-Options")) headers.add("X-Content-Type-Options", "nosniff");
  if (status == 503 && !headers.find("Retry-After")) headers.add("Retry-After", "1");
  storage = std::string(cause) + '\n';
  body = Body(storage);
}

}  // namespace hello::http
