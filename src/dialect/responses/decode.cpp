#include "../neutral/arguments.hpp"
#include "../neutral/conversation_builder.hpp"
#include "../thinking.hpp"
#include "responses.hpp"

namespace sluice::dialect::responses {
namespace {

using wire::Json;

std::vector<Content> read_content(Json content, ConversationBuilder& builder) {
  if (content.is_string()) return {text_content(content)};
  std::vector<Content> parts;
  for (const Json part : content) {
    if (const Json text = part["text"].or_else(part["refusal"])) {
      parts.push_back(text_content(text));
    } else if (const Json image = part["image_url"]) {
      parts.push_back(attachment_at(Content::Kind::image, image.escaped()));
    } else if (const Json file = part["file_data"].or_else(part["file_url"])) {
      parts.push_back(attachment_at(Content::Kind::document, file.escaped()));
    } else if (part["file_id"] || part["input_audio"]) {
      builder.refuse("a stored file or audio");
    } else {
      builder.drop("content.", part["type"].escaped());
    }
  }
  return parts;
}

// Builds a function's description. It also holds the namespace's description and a custom tool's grammar,
// which have no field of their own.
Escaped describe(Json tool, Escaped preface, Conversation& conversation) {
  const Escaped own = tool["description"].escaped();
  const bool takes_text = tool["type"].is("custom");
  if (preface.empty() && !takes_text) return own;
  std::string text(preface.bytes);
  if (!text.empty()) text += "\\n\\n";
  text += own.bytes;
  if (takes_text) text += "\\n\\nGive this tool's whole raw input as the string `input`.";
  if (const Escaped grammar = tool["format"]["definition"].escaped(); !grammar.empty()) {
    text.append(" It must fit this grammar:\\n").append(grammar.bytes);
  }
  return {conversation.store(std::move(text))};
}

void read_tools(Json tools, Json space, ConversationBuilder& builder) {
  for (const Json tool : tools) {
    const Json type = tool["type"];
    if (type.is("namespace")) {
      read_tools(tool["tools"], tool, builder);
    } else if (type.is("function") || type.is("custom")) {
      const Escaped preface = tool.same_as(tools.first()) ? space["description"].escaped() : Escaped{};
      builder.add_tool({tool["name"].escaped(), space["name"].escaped(), type.is("custom")},
                       {.description = describe(tool, preface, builder.conversation()),
                        .schema = tool["parameters"],
                        .strict = tool["strict"].is_true(),
                        .takes_text = type.is("custom")});
    } else {
      builder.drop("tools.", type.escaped());
    }
  }
}

ToolName tool_name_of(Json call) {
  return {call["name"].escaped(), call["namespace"].escaped(),
          call["type"].escaped().bytes.starts_with("custom")};
}

void read_item(Json item, ConversationBuilder& builder) {
  const Json type = item["type"];
  if (!type || type.is("message")) {
    const Role role = builder.role_of(item);
    for (const Content& part : read_content(item["content"], builder)) builder.add(role, part);
  } else if (type.is("function_call")) {
    builder.add_call(item["call_id"].escaped(), tool_name_of(item), {.string = item["arguments"].escaped()});
  } else if (type.is("custom_tool_call")) {
    builder.add_call(item["call_id"].escaped(), tool_name_of(item),
                     {.object = builder.conversation().store(wrap_text_input(item["input"].escaped()))});
  } else if (type.is("function_call_output") || type.is("custom_tool_call_output")) {
    builder.add_result(item["call_id"].escaped(), {read_content(item["output"], builder)});
  } else if (type.is("reasoning")) {
    builder.add_reasoning(item["summary"].first().or_else(item["content"].first())["text"].escaped());
  } else if (item["tools"].is_array()) {
    read_tools(item["tools"], {}, builder);
  } else if (type.is("item_reference") || item["encrypted_content"]) {
    builder.refuse("an item that only its provider can read");
  } else {
    builder.drop("input.", type.escaped());
  }
}

void read_choice(Json choice, ConversationBuilder& builder) {
  if (choice["name"]) {
    builder.choose_tool(tool_name_of(choice));
  } else {
    builder.choose(choice);
  }
}

void read_text_options(Json text, ConversationBuilder& builder) {
  for (const Json member : text) {
    if (!member.key_is("format")) {
      builder.drop_member(member, "text.");
    } else if (member && !member["type"].is("text")) {
      builder.conversation().format = {member["schema"], member["name"].escaped(),
                                       member["strict"].is_true()};
    }
  }
}

void read_option(Json member, ConversationBuilder& builder) {
  Conversation& conversation = builder.conversation();
  if (member.key_is("tool_choice")) {
    read_choice(member, builder);
  } else if (member.key_is("parallel_tool_calls")) {
    conversation.choice.one_call_only = member.is_false();
  } else if (member.key_is("text")) {
    read_text_options(member, builder);
  } else if (member.key_is("reasoning")) {
    conversation.thinking = thinking_of_effort(member["effort"].escaped().bytes);
  } else if (!member.is_false() && !builder.add_sampling(member.key().bytes, member.raw())) {
    builder.drop_member(member);
  }
}

}  // namespace

void decode(Json root, ConversationBuilder& builder) {
  for (const std::string_view stored : {"previous_response_id", "conversation", "prompt", "background"}) {
    if (root[stored] && !root[stored].is_false()) builder.refuse(stored);
  }
  read_tools(root["tools"], {}, builder);
  builder.add(Role::system, text_content(root["instructions"]));
  builder.add(Role::user, text_content(root["input"]));
  for (const Json item : root["input"]) read_item(item, builder);
  for (const Json member : root) {
    if (is_option(member, {"tools", "instructions", "input"})) read_option(member, builder);
  }
}

}  // namespace sluice::dialect::responses
