#pragma once

#include "sluice/config/config.hpp"
#include "sluice/store/access.hpp"

// The checks that `sluice keys create` and POST /admin/keys share. Each check throws BadInput.
namespace sluice::admin {

void check_name(std::string_view name, std::string_view field, bool is_required);
// `option_prefix` goes before a field's name in an error message.
void check_scopes_and_tools(const store::KeyTerms& terms, std::string_view option_prefix);
void check_models(const config::Config& config, const store::KeyTerms& terms, std::string_view option_prefix);

// A configured key, in the form that an issued one has.
store::KeyTerms terms_of(const config::Key& key);

}  // namespace sluice::admin
