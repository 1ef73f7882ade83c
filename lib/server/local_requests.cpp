#include "server/local_requests.hpp"

#include <boost/asio/ip/address.hpp>
#include <optional>
#include <string>

#include "base/text.hpp"

namespace hello::server {
namespace {

namespace ip = boost::asio::ip;

std::optional<ip::address> address_named(std::string_view host) {
  if (iequals(host, "localhost") || iequals(host, "localhost.")) return ip::address_v4::loopback();
  boost::system::error_code error;
  const ip::address address = ip::make_address(std::string(host), error);
  return error ? std::nullopt : std::optional(address);
}

std::string_view host_in(std::string_view authority) {
  return authority.starts_with('[') ? take_until(authority, ']').substr(1) : take_until(authority, ':');
}

bool names_loopback(std::string_view host) {
  const std::optional<ip::address> address = address_named(host);
  return address && address->is_loopback();
}

}  // namespace

bool is_local_request(http::Exchange& exchange) {
  const http::Headers& headers = exchange.request().headers;
  for (const std::string_view name : {"Forwarded", "X-Forwarded-For", "X-Real-IP", "Via"}) {
    if (headers.find(name)) return false;
  }
  const std::string& peer = exchange.peer().address;
  return (peer == "unix" || names_loopback(peer)) &&
         address_named(host_in(headers.find("Host").value_or("")));
}

bool is_local_origin(std::string_view origin) {
  const std::size_t scheme_end = origin.find("://");
  return scheme_end != std::string_view::npos && names_loopback(host_in(origin.substr(scheme_end + 3)));
}

}  // namespace hello::server
