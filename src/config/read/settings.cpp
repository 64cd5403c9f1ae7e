#include <fmt/format.h>

#include <algorithm>

#include "readers.hpp"
#include "sluice/core/text.hpp"
#include "sluice/core/zone_database.hpp"

namespace sluice::config {
namespace {

void read_listener(Section& root, Config& config) {
  const Node listen = root["listen"];
  if (const auto text = listen.text()) {
    const auto address = parse_listen_address(*text);
    if (!address) listen.error(address.error());
    if (address && !listen.document().options().listen) config.listen = *address;
  }
  assign(config.allow_anonymous, as_boolean(root["allow_anonymous"]));
  for (const Node& item : root["allowed_origins"].items_or_self()) {
    std::string origin = to_lower(item.text().value_or("://"));
    if (origin.ends_with('/') && !origin.ends_with("//")) origin.pop_back();
    if (!contains(origin, "://") || is_glob(origin))
      item.expected("one origin, such as https://app.example.com");
    config.allowed_origins.push_back(std::move(origin));
  }
}

ListenerTls read_tls(const Node& node) {
  Section section(node);
  return {as_file_path(section.required("cert_file")).value_or(""),
          as_file_path(section.required("key_file")).value_or("")};
}

void read_trusted_proxies(const Node& node, std::vector<IpRange>& ranges) {
  for (const Node& item : node.items_or_self()) {
    const auto text = item.text();
    const auto range = IpRange::parse(trim(text.value_or("")));
    if (range) ranges.push_back(*range);
    if (text && !range) item.expected("an IP address or a range, such as 10.0.0.0/8");
  }
}

void read_server_limits(Section& root, ServerLimits& server) {
  // The JSON index counts bytes in 32 bits.
  constexpr std::size_t largest_document = std::size_t{1} << 30;
  const auto read_document_size = [&](std::string_view key, std::size_t& size) {
    assign(size, as_byte_size(root[key]));
    if (size > largest_document) root[key].expected("at most 1GiB");
  };
  read_document_size("max_request_size", server.max_request_size);
  read_document_size("max_response_size", server.max_response_size);
  read_document_size("max_event_size", server.max_event_size);
  server.max_buffered_size = as_byte_size(root["max_buffered_size"])
                                 .value_or(std::max(server.max_buffered_size, server.max_request_size));
  assign(server.max_warm_size, as_byte_size(root["max_warm_size"]));
  assign(server.max_connections, as_integer(root["max_connections"], 1, 1'000'000));
  assign(server.max_waiting, as_integer(root["max_waiting"], 0, 1'000'000));
  assign(server.client_idle_timeout, as_duration(root["client_idle_timeout"]));
  assign(server.client_timeout, as_duration(root["client_timeout"]));
  assign(server.drain_timeout, as_duration(root["drain_timeout"], 0s));
}

void read_log(const Node& node, LogSettings& log) {
  Section section(node);
  assign(log.level,
         as_choice<LogSettings::Level>(section["level"], {"debug", "info", "warn", "error", "off"}));
  log.format = as_choice<LogSettings::Format>(section["format"], {"text", "json"});
  assign(log.provider_errors, as_boolean(section["provider_errors"]));
}

void read_ledger(const Node& node, LedgerSettings& ledger) {
  Section section(node);
  if (const auto retention = as_duration(section["retention"], 24h)) {
    ledger.retention = std::chrono::ceil<std::chrono::days>(*retention);
  }
  assign(ledger.on_failure, as_choice<LedgerSettings::OnFailure>(section["on_failure"], {"serve", "refuse"}));
}

void read_reasoning(const Node& node, ReasoningSettings& reasoning) {
  Section section(node);
  assign(reasoning.memory, as_byte_size(section["memory"]));
  assign(reasoning.disk, as_byte_size(section["disk"]));
}

Currency read_currency(const Node& node) {
  Section section(node);
  const auto code = section.required("code").text();
  const auto rate = as_money(section.required("per_usd"));
  const auto is_letter = [](char c) { return is_alphanumeric(c) && !is_digit(c); };
  if (code && (code->size() != 3 || !std::ranges::all_of(*code, is_letter) || to_lower(*code) == "usd")) {
    section["code"].expected("the three letters of another currency, such as EUR");
  }
  if (rate == Money()) section["per_usd"].expected("a rate above 0");
  return {code.value_or(""), rate.value_or(Money())};
}

void read_timezone(const Node& node, Config& config) {
  if (const auto zone = node.text()) {
    if (const auto calendar = Calendar::in_zone(*zone)) {
      config.calendar = *calendar;
    } else if (const std::string advice = missing_zones_advice(); !advice.empty()) {
      node.error(advice);
    } else {
      node.expected("a time zone from the tzdata package, such as Asia/Shanghai or UTC");
    }
  } else if (const auto unknown = Calendar::unknown_process_zone()) {
    const std::string advice = missing_zones_advice();
    config.warnings.push_back(fmt::format(R"(days begin by UTC, since the zone "{}" in TZ is not found; {})",
                                          printable(*unknown, 80),
                                          advice.empty() ? "name one such as Asia/Shanghai" : advice));
  }
}

}  // namespace

void read_settings(Section& root, Config& config) {
  read_listener(root, config);
  if (root["tls"].exists()) config.tls = read_tls(root["tls"]);
  read_trusted_proxies(root["trusted_proxies"], config.trusted_proxies);
  assign(config.threads, as_integer(root["threads"], 1, 256));
  read_server_limits(root, config.server);
  read_log(root["log"], config.log);
  assign(config.data_dir, as_file_path(root["data_dir"]));
  read_ledger(root["ledger"], config.ledger);
  read_reasoning(root["reasoning"], config.reasoning);
  if (root["currency"].exists()) config.currency = read_currency(root["currency"]);
  read_timezone(root["timezone"], config);
}

}  // namespace sluice::config
