#pragma once

#include <span>

#include "agent_launch.hpp"
#include "connection.hpp"
#include "instructions.hpp"

namespace sluice::cli {

// Where an agent keeps a login to its maker's subscription.
struct SavedLogin {
  std::string_view folder_variable;  // names the folder, if it is set
  std::string_view usual_folder;     // under the home folder
  std::string_view file;
  std::string_view marker;  // the file contains this if it holds such a login
};

struct Client {
  std::string_view name;
  std::string_view title;
  void (*write_settings)(const Connection&, Instructions&);
  // These four are for an agent that `sluice run` can start.
  void (*prepare_launch)(const Connection&, AgentLaunch&) = nullptr;
  std::string_view program;
  std::string_view npm_package;
  SavedLogin login;
  bool calls_from_the_internet = false;
};

std::span<const Client> known_clients();
// By its name, or by that of its program. Null if there is none.
const Client* find_client(std::string_view name);

// Each function gives one client's settings, under the names that the client itself uses.
namespace clients {

void claude_code(const Connection& to, Instructions& out);
void launch_claude_code(const Connection& to, AgentLaunch& launch);
void codex(const Connection& to, Instructions& out);
void launch_codex(const Connection& to, AgentLaunch& launch);
void gemini_cli(const Connection& to, Instructions& out);
void launch_gemini_cli(const Connection& to, AgentLaunch& launch);
// The member "mcpServers" with a comma before it, or nothing. Qwen Code is a fork, and takes the same.
std::string gemini_cli_tools(const Connection& to);
void qwen_code(const Connection& to, Instructions& out);
void launch_qwen_code(const Connection& to, AgentLaunch& launch);
void pi(const Connection& to, Instructions& out);
void launch_pi(const Connection& to, AgentLaunch& launch);

// opencode.cpp
void opencode(const Connection& to, Instructions& out);
void launch_opencode(const Connection& to, AgentLaunch& launch);
void kilo(const Connection& to, Instructions& out);
void launch_kilo(const Connection& to, AgentLaunch& launch);

// editors.cpp
void cline(const Connection& to, Instructions& out);
void launch_cline(const Connection& to, AgentLaunch& launch);
void continue_dev(const Connection& to, Instructions& out);
void launch_continue(const Connection& to, AgentLaunch& launch);
void roo(const Connection& to, Instructions& out);
void zed(const Connection& to, Instructions& out);
void cursor(const Connection& to, Instructions& out);

// terminals.cpp
void copilot(const Connection& to, Instructions& out);
void launch_copilot(const Connection& to, AgentLaunch& launch);
void goose(const Connection& to, Instructions& out);
void launch_goose(const Connection& to, AgentLaunch& launch);
void aider(const Connection& to, Instructions& out);
void launch_aider(const Connection& to, AgentLaunch& launch);

// programs.cpp
void openai(const Connection& to, Instructions& out);
void curl(const Connection& to, Instructions& out);

}  // namespace clients
}  // namespace sluice::cli
