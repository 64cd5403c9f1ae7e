#pragma once

#include <string>

#include "commands.hpp"

// How a daemon was started: its address as bound, and which of the catalogue's key variables it found.
// A command in another terminal can see neither, so it asks on the control socket. No secret is sent.
namespace sluice::cli {

inline constexpr std::string_view launch_path = "/launch";

std::string describe_launch(const config::Config& config);

// The config without secrets, loaded with the running daemon's address and key variables. If no daemon runs
// on this config, this shell's variables are used.
config::Config load_launched_config(const Common& common);

// Where the daemon on this data_dir listens, whatever its config. Nothing if none answers.
std::optional<config::HostPort> address_of_daemon(const std::filesystem::path& data_dir);

// Sluice's address as --url gives it, without any /v1. Throws UsageError.
config::BaseUrl public_url(const std::string& text);

// "http://127.0.0.1:8787": where a client on this machine reaches Sluice.
std::string local_origin(const config::Config& config);
// What that client must trust there: the daemon's own certificate, if it has TLS.
config::TlsFiles local_tls_files(const config::Config& config);

}  // namespace sluice::cli
