#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The paths and field numbers of the services that both programs know without a schema.

namespace hello::http::grpc {

/// `hello.Echo`, as docs/examples/grpc/echo.proto declares it.
namespace echo {

inline constexpr std::string_view kFile = "hello/echo.proto";
inline constexpr std::string_view kService = "hello.Echo";
inline constexpr std::string_view kEchoPath = "/hello.Echo/Echo";
inline constexpr std::string_view kRepeatPath = "/hello.Echo/Repeat";

inline constexpr std::uint32_t kText = 1;      ///< In every message.
inline constexpr std::uint32_t kPayload = 2;   ///< In every message.
inline constexpr std::uint32_t kCount = 3;     ///< In a RepeatRequest. 0 is for a stream without end.
inline constexpr std::uint32_t kSequence = 4;  ///< In a RepeatReply. It counts from 1.

}  // namespace echo

namespace reflection {

/// Both versions have the same messages. Older servers and clients know only the second.
inline constexpr std::array<std::string_view, 2> kPaths = {
    "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
    "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"};

// A request has a host and one question.
inline constexpr std::uint32_t kHost = 1;
inline constexpr std::uint32_t kFileByName = 3;
inline constexpr std::uint32_t kFileWithSymbol = 4;
inline constexpr std::uint32_t kFileWithExtension = 5;
inline constexpr std::uint32_t kExtensionNumbersOfType = 6;
inline constexpr std::uint32_t kListServices = 7;

// A reply has the host, the request and one answer.
inline constexpr std::uint32_t kOriginalRequest = 2;
inline constexpr std::uint32_t kFiles = 4;             ///< Its field 1 repeats serialised descriptors.
inline constexpr std::uint32_t kExtensionNumbers = 5;  ///< Its field 1 names the type.
inline constexpr std::uint32_t kServices = 6;  ///< Its field 1 repeats messages that hold a name in 1.
inline constexpr std::uint32_t kError = 7;     ///< It holds a status code in 1 and a text in 2.

}  // namespace reflection
}  // namespace hello::http::grpc
