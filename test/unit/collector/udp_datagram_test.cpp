#include <arpa/inet.h>
#include <gmock/gmock.h>

#include <string>

#include "base/errors.hpp"
#include "collector/udp_notif/datagram.hpp"
#include "collector/udp_notif/source.hpp"

namespace hello::server::udp_notif {
namespace {

using namespace std::literals;
using testing::HasSubstr;

/// With publisher id 0x01020304, message id 0xfffffffe and the payload `{}`.
std::string with_header(char first, const std::string& options = "") {
  const auto size = static_cast<char>(12 + options.size());
  return std::string{first, size, 0, static_cast<char>(size + 2)} + "\1\2\3\4\xff\xff\xff\xfe" + options +
         "{}";
}

std::string problem_of(const std::string& bytes) {
  Datagram datagram;
  return std::string(parse_datagram(bytes, datagram));
}

TEST(UdpDatagram, ReadsVersionsZeroAndOneInEachEncoding) {
  for (const auto& [first, encoding] : {std::pair('\x21', notif::Encoding::kJson),
                                        {'\x22', notif::Encoding::kXml},
                                        {'\x23', notif::Encoding::kCbor},
                                        {'\x01', notif::Encoding::kJson}}) {
    const std::string bytes = with_header(first);
    Datagram datagram;
    ASSERT_EQ(parse_datagram(bytes, datagram), "");
    EXPECT_EQ(datagram.format.encoding(), encoding);
    EXPECT_EQ(datagram.publisher_id, 0x01020304);
    EXPECT_EQ(datagram.message_id, 0xfffffffe);
    EXPECT_FALSE(datagram.is_segment);
    EXPECT_EQ(datagram.payload, "{}");
  }
}

TEST(UdpDatagram, ReadsOptionsAndPrivateMediaTypes) {
  const std::string bytes = with_header('\x31', "\1\4\xff\xfe\7\3x");
  Datagram datagram;
  ASSERT_EQ(parse_datagram(bytes, datagram), "");
  EXPECT_TRUE(datagram.is_segment);
  EXPECT_EQ(datagram.segment_number, 32767);
  EXPECT_FALSE(datagram.is_last);
  EXPECT_EQ(datagram.format.unknown_option, 7);
  EXPECT_EQ(datagram.format.encoding(), std::nullopt);
  EXPECT_EQ(datagram.payload, "{}");
}

TEST(UdpDatagram, NamesWhatIsWrong) {
  const std::string good = with_header('\x21');
  for (std::size_t size = 0; size < good.size(); ++size) EXPECT_NE(problem_of(good.substr(0, size)), "");
  EXPECT_THAT(problem_of(good + "x"), HasSubstr("size"));
  for (const std::string& padding : {"\n"s, std::string(20, '\0')}) EXPECT_EQ(problem_of(good + padding), "");
  EXPECT_THAT(problem_of("<14>Feb  1 12:00:00 router link down"), HasSubstr("not UDP-Notif"));
  EXPECT_THAT(problem_of("\x30\x0c\2\1\1\4\6public\xa7"), HasSubstr("not UDP-Notif"));
  EXPECT_THAT(problem_of("\x16\xfe\xfd" + std::string(20, '\0')), HasSubstr("DTLS"));
  EXPECT_THAT(problem_of(with_header('\x41')), HasSubstr("version"));
  for (const char size : {'\x0b', '\x0f'})
    EXPECT_THAT(problem_of(std::string(good).replace(1, 1, 1, size)), HasSubstr("header length"));
  for (const std::string& options : {"\1"s, "\7\0"s, "\7\1"s, "\7\3"s, "\1\3x"s, "\1\4\0\1\1\4\0\1"s})
    EXPECT_THAT(problem_of(with_header('\x21', options)), HasSubstr("option"));
}

bool is_in(const char* address, const char* network) {
  in6_addr bytes{};
  const bool is_v4 = inet_pton(AF_INET, address, &bytes) == 1;
  EXPECT_TRUE(is_v4 || inet_pton(AF_INET6, address, &bytes) == 1);
  return parse_networks(network).at(0).contains(is_v4 ? Address::of_v4(&bytes) : Address::of_v6(&bytes));
}

TEST(UdpNetworks, HoldExactlyTheirAddresses) {
  EXPECT_TRUE(is_in("192.0.2.127", "192.0.2.0/25"));
  EXPECT_FALSE(is_in("192.0.2.128", "192.0.2.0/25"));
  EXPECT_TRUE(is_in("::ffff:192.0.2.7", "192.0.2.7"));
  EXPECT_FALSE(is_in("192.0.2.6", "192.0.2.7"));
  EXPECT_TRUE(is_in("192.0.2.7", "0.0.0.0/0"));
  EXPECT_FALSE(is_in("2001:db8::1", "0.0.0.0/0"));
  EXPECT_FALSE(is_in("192.0.2.7", "::/0"));
  EXPECT_TRUE(is_in("2001:db8:0:1:ffff::", "2001:db8:0:1::/64"));
  EXPECT_FALSE(is_in("2001:db8:0:1:8000::", "2001:db8:0:1::/65"));
  EXPECT_FALSE(is_in("2001:db9::", "2001:db8::/32"));
  EXPECT_EQ(parse_networks("192.0.2.0/24, ::1").at(1).first.text(), "::1");
  for (const char* bad :
       {"", ",::1", "router", "192.0.2", "192.0.2.0/", "192.0.2.0/33", "::/129", "192.0.2.7/8"})
    EXPECT_THROW(parse_networks(bad), UsageError) << bad;
}

}  // namespace
}  // namespace hello::server::udp_notif
