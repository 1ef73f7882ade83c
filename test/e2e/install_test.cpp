#include <filesystem>

#include "base/files.hpp"
#include "base/text.hpp"
#include "support/hello_server.hpp"

namespace hello::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kConsumerOutput = "200 ping\nthe target 'no slash' does not start with /\n";

/// Throws unless the command succeeds. Returns its output.
std::string output_of(const Arguments& command, Duration limit = 120s) {
  const Outcome outcome = Process(command).wait(limit);
  if (outcome.status != 0)
    throw std::runtime_error(testing::PrintToString(command) + "\n" + outcome.out + outcome.err);
  return outcome.out;
}

class Installed : public testing::Test {
 protected:
  Installed() {
    output_of({"cmake", "--install", build_path(""), "--prefix", folder_.path("first place")});
    std::filesystem::rename(folder_.path("first place"), path(""));
  }

  std::string path(const std::string& relative) const { return folder_.path("new place/" + relative); }

  /// Runs shell commands in an empty folder, with the installed programs first in PATH.
  std::string shell(const std::string& commands) const {
    const TempFolder work;
    return output_of(
        {"bash", "-ec", R"(cd "$0"; prefix=$1; PATH=$1/bin:$PATH; )" + commands, work.path(), path("")});
  }

  TempFolder folder_;
};

TEST_F(Installed, ProgramsRunALoadAndAStudy) {
  EXPECT_THAT(shell(R"sh(
    hello-make-certs
    hello --port=0 --port_file=port --tls_cert=server.pem --tls_key=server.key &
    trap 'kill $!' EXIT
    until [ -s port ]; do kill -0 $!; sleep 0.05; done
    performance -n100 --tls --ca_cert=ca.pem --target_port="$(cat port)"
  )sh"),
              HasSubstr("100 valid"));
  EXPECT_EQ(shell(R"(
    performance study --flagfile="$prefix/share/doc/hello-toolkit/docs/examples/studies/payloads.flags" -n20 --warmup=0 --repeat=1 >&2
    wc -l < results/results.csv
  )"),
            "7\n");
  EXPECT_THAT(read_file(path("bin/performance"), 1024 * kMiB), Not(HasSubstr(build_path(""))));
}

TEST_F(Installed, ManPagesShowTheFlags) {
  REQUIRE_PROGRAM("groff");
  const auto page = [&](const std::string& name) {
    const Outcome shown = run({"groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=300n"},
                              output_of({"zcat", path("share/man/man1/" + name + ".1.gz")}));
    EXPECT_EQ(shown.err, "") << name;
    return shown.out;
  };
  EXPECT_THAT(page("hello"), AllOf(HasSubstr("--drain_timeout\n"), HasSubstr("hello --echo_request_lag=50")));
  EXPECT_THAT(page("performance"),
              AllOf(HasSubstr("--header, -H"), HasSubstr("'Name: value'."), HasSubstr("EXIT STATUS")));
  EXPECT_THAT(page("performance-study"),
              AllOf(HasSubstr("\\, is a comma"), HasSubstr("study [flags] [URL]")));
  EXPECT_THAT(page("hello-make-certs"), HasSubstr("hello-make-certs [--out=FOLDER]"));
}

TEST_F(Installed, BashAndZshComplete) {
  REQUIRE_PROGRAM("python3");
  REQUIRE_PROGRAM("zsh");
  const std::pair<const char*, const char*> typed_and_completed[] = {
      {"hello --tls_ce", "--tls_cert"},
      {"hello --noe", "--noecho"},
      {"hello st", "st"},
      {"hello --echo_lag_distribution=l", "--echo_lag_distribution=lognormal"},
      {"hello --sink=f", "--sink=file:"},
      {"hello --fault=ov", "--fault=overload:"},
      {"hello --yang_invalid=m", "--yang_invalid=mark"},
      {"performance st", "study"},
      {"performance tr", "try"},
      {"performance --va", "--va"},
      {"performance study --va", "study --vary"},
      {"performance --workload=p", "--workload=publish"},
      {"performance try --message-type b", "try --message-type binary"},
      {"performance --encoding=a", "--encoding=auto"},
      {"performance --in_flight=p", "--in_flight=p"},
      {"performance --expect_messages=o", "--expect_messages=o"},
      {"performance --scenario=sh", "--scenario=shop.json"},
      {"performance report sh", "report shop.json"},
  };
  const TempFolder work;
  work.write("shop.json", "");
  for (const char* name : {"bash", "zsh"}) {
    Arguments command{"env", "-C",    work.path(), "python3", source_path("test/e2e/press_tab.py"),
                      name,  path("")};
    std::string expected;
    for (const auto& [typed, completed] : typed_and_completed) {
      command.emplace_back(typed);
      expected.append(completed).append("\n");
    }
    EXPECT_EQ(output_of(command), expected) << name;
  }
}

TEST_F(Installed, TheServiceCommandCollects) {
  const std::string unit = read_file(path("lib/systemd/system/hello-collector.service"));
  std::string_view command = std::string_view(unit).substr(unit.find("ExecStart=") + 10);
  command = take_until(command, '\n');
  const std::string stored = shell(R"(
    HELLO_FLAGS="--port=0 --port_file=port --sink=file:events"
    )" + std::string(command) + R"sh( &
    trap 'kill $!' EXIT
    until [ -s port ]; do kill -0 $!; sleep 0.05; done
    performance -n3 --workload=publish --target_port="$(cat port)" >&2
    wc -l < events
  )sh");
  EXPECT_EQ(stored, "3\n");
}

TEST_F(Installed, FindPackageServesAConsumer) {
  const std::string build = folder_.path("consumer");
  output_of({"cmake", "-S", source_path("test/consumer"), "-B", build, "-DCMAKE_PREFIX_PATH=" + path("")});
  output_of({"cmake", "--build", build});
  EXPECT_EQ(output_of({build + "/consumer"}), kConsumerOutput);
  EXPECT_EQ(shell(R"(cd "$prefix/include"; echo */*)"),
            "hello/error.hpp hello/http_client.hpp hello/load.hpp hello/server.hpp\n");
  EXPECT_THAT(shell(R"(nm --dynamic --defined-only --demangle "$prefix"/lib*/libhello.so)"),
              AllOf(HasSubstr("hello::Server::port"), Not(HasSubstr("boost::")),
                    Not(HasSubstr("hello::http::")), Not(HasSubstr("hello::server::"))));
}

TEST(Package, DeclaresWhatItNeedsAndConflictsWith) {
  REQUIRE_PROGRAM("dpkg-shlibdeps");
  REQUIRE_PROGRAM("file");
  const TempFolder folder;
  // Without a target to build first, which could race with the other tests.
  output_of({"cpack", "--config", build_path("CPackConfig.cmake"), "-B", folder.path(), "-D",
             "CPACK_DEBIAN_FILE_NAME=p.deb", "-G", "DEB"});
  const std::string control = output_of({"dpkg-deb", "--field", folder.path("p.deb")});
  EXPECT_THAT(control, AllOf(HasSubstr("Package: hello-toolkit\n"), HasSubstr("Conflicts: hello,"),
                             HasSubstr("libssl3"), HasSubstr("iproute2"), Not(HasSubstr("-dev"))));
  EXPECT_THAT(output_of({"dpkg-deb", "--contents", folder.path("p.deb")}),
              AllOf(HasSubstr("./usr/bin/performance\n"), HasSubstr("hello-collector.service\n"),
                    HasSubstr("./usr/share/zsh/vendor-completions/_hello\n"), Not(HasSubstr("libssl")),
                    Not(HasSubstr("libgtest"))));
}

TEST(Package, TheTarballRunsWithOnlyTheLibrariesOfCAndCpp) {
  if (run({"unshare", "--map-root-user", "true"}).status != 0)
    GTEST_SKIP() << "user namespaces are not allowed here";
  const TempFolder folder;
  output_of({"cpack", "--config", build_path("CPackConfig.cmake"), "-B", folder.path(), "-G", "TGZ"});
  // The new root holds the tarball, the libraries that apt itself is written with, and nothing else.
  EXPECT_THAT(output_of({"bash", "-ec", R"sh(
    cd "$0" && mkdir -p root/opt && tar -xf ./*.tar.gz -C root/opt --strip-components=1
    runtime='/[^ ]*/(ld-[^ /]*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+))\.so[^ ]*'
    cp --parents $(ldd root/opt/bin/{hello,performance} | grep -oE "$runtime" | sort -u) root
    # The loader finds the program's folder through /proc, or else through this variable.
    export LD_ORIGIN_PATH=/opt/bin
    unshare --map-root-user --root=root /opt/bin/hello --port=0 --port_file=/port &
    trap 'kill $!' EXIT
    until [ -s root/port ]; do kill -0 $!; sleep 0.05; done
    unshare --map-root-user --root=root /opt/bin/performance -n100 --target_host=127.0.0.1 \
      --target_port="$(cat root/port)"
  )sh",
                         folder.path()}),
              HasSubstr("100 valid"));
}

/// One more whole build, so it tries all that differs from the usual one at once.
TEST(OtherBuild, FetchContentWithClangAndWithoutKafkaAndYang) {
  if (std::getenv("HELLO_TEST_BUILDS") == nullptr) GTEST_SKIP() << "it takes minutes; see ./dev test --all";
  const TempFolder folder;
  output_of({"bash", "-ec", R"(
    mkdir "$0/origin" && cd "$1" && cp -r CMakeLists.txt README.adoc cmake docs hello lib test "$0/origin"
    cd "$0/origin" && mkdir certs && cp "$1/certs/make-certs" certs
    git init -qb main && git add . && git -c user.name=test -c user.email=test@localhost commit -qm Snapshot
    cd "$0" && export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1 CC=clang-19 CXX=clang++-19
    cmake -S "$1/test/consumer" -B build -G Ninja -DHELLO_GIT_URL="file://$0/origin" \
      -DCMAKE_CXX_COMPILER_LAUNCHER="$1/.dev/precompiled" \
      -DHELLO_WITH_KAFKA=OFF -DHELLO_WITH_YANG=OFF -DHELLO_WITH_LUA=OFF -DHELLO_WITH_PROTOBUF=OFF \
      -DHELLO_WERROR=ON
    cmake --build build --parallel 2
    [ ! -e build/_deps/hello-build/hello/hello ]
    cmake build -DHELLO_BUILD_PROGRAMS=ON
    cmake --build build --parallel 2
  )",
             folder.path(), source_path("")},
            30min);
  EXPECT_EQ(output_of({folder.path("build/consumer")}), kConsumerOutput);

  const std::string hello = folder.path("build/_deps/hello-build/hello/hello");
  EXPECT_THAT(output_of({"ldd", hello}), AllOf(Not(HasSubstr("rdkafka")), Not(HasSubstr("libyang"))));
  for (const auto& [flag, option] :
       {std::pair("--sink=kafka:127.0.0.1:1/t", "HELLO_WITH_KAFKA"), {"--yang_dir=.", "HELLO_WITH_YANG"}}) {
    const Outcome refusal = run({hello, "--port=0", flag});
    EXPECT_EQ(refusal.status, 2);
    EXPECT_THAT(refusal.err, HasSubstr(option));
  }
  EXPECT_THAT(output_of({folder.path("build/_deps/hello-build/test/performance"), "study", "-n100",
                         "--vary=tls=false,true", "--out=" + folder.path("study")}),
              HasSubstr("PASSED"));
}

}  // namespace
}  // namespace hello::e2e
