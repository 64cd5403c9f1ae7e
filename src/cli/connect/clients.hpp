#pragma once

#include "instructions.hpp"

// Each writes one client's settings, under the names that the client itself uses.
namespace sluice::cli::clients {

// editors.cpp
void cline(const Connection& to, Instructions& out);
void roo(const Connection& to, Instructions& out);
void continue_dev(const Connection& to, Instructions& out);
void cursor(const Connection& to, Instructions& out);

// terminals.cpp
void claude_code(const Connection& to, Instructions& out);
void codex(const Connection& to, Instructions& out);
void opencode(const Connection& to, Instructions& out);
void aider(const Connection& to, Instructions& out);

// programs.cpp
void openai(const Connection& to, Instructions& out);
void curl(const Connection& to, Instructions& out);

}  // namespace sluice::cli::clients
