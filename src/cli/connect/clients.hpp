#pragma once

#include "sheet.hpp"

// Each writes one client's settings, under the names that the client itself uses.
namespace sluice::cli::clients {

// editors.cpp
void cline(const Connection& to, Sheet& sheet);
void roo(const Connection& to, Sheet& sheet);
void continue_dev(const Connection& to, Sheet& sheet);
void cursor(const Connection& to, Sheet& sheet);

// terminals.cpp
void claude_code(const Connection& to, Sheet& sheet);
void codex(const Connection& to, Sheet& sheet);
void opencode(const Connection& to, Sheet& sheet);
void aider(const Connection& to, Sheet& sheet);

// programs.cpp
void openai(const Connection& to, Sheet& sheet);
void curl(const Connection& to, Sheet& sheet);

}  // namespace sluice::cli::clients
