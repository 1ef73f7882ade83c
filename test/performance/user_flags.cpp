#include <gflags/gflags.h>

#include "run_flags.hpp"

DEFINE_string(
    num_users, "",
    "This many users, each with its own connection, in place of --num_connections. With --user_rate, "
    "the most at once, by default 10000.");
DEFINE_string(user_stages, "", "A changing number of users. 30s:100,5m:100 ramps from 0 to 100, then holds.");
DEFINE_string(user_rate, "", "New users per second, each of which leaves after one round.");
DEFINE_bool(cookies, false, "Keep each user's cookies, and send them back.");
DEFINE_bool(follow_redirects, false, "Follow up to 10 redirects, timed as one request.");
DEFINE_string(
    allow_origin, "",
    "Another origin, like https://login.example.com, that a redirect or a captured URL may lead to.");
DEFINE_bool(compressed, false, "Ask for gzip, br or zstd, and check and count the decoded body.");

namespace hello::performance {

FlagGroup user_flag_group() {
  return {
      "Users",
      {"num_users", "user_stages", "user_rate", "cookies", "follow_redirects", "allow_origin", "compressed"}};
}

void read_users(const CommandLine& command_line, load::Options& options) {
  options.num_users = PARSE_IF_GIVEN(num_users, count_within(load::kUserBounds));
  check_overridden_values("user_stages", load::parse_user_stages);
  options.user_stages = IF_GIVEN(user_stages);
  options.user_rate = PARSE_IF_GIVEN(user_rate, parse_rate);
  options.cookies = FLAGS_cookies;
  options.follow_redirects = FLAGS_follow_redirects;
  options.allowed_origins = command_line.values("allow_origin");
  options.compressed = FLAGS_compressed;
}

}  // namespace hello::performance
