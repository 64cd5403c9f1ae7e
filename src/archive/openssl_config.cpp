// Only the release archive's program has this file. It carries its own OpenSSL, and the machine's openssl.cnf
// is written for another: an option or a provider that this one lacks would stop all TLS.

#include <openssl/conf.h>

#include <cstdlib>

// The linker's --wrap sends OpenSSL's own call here. That call comes on first use, so OPENSSL_CONF may still
// come from a .env.
int load_openssl_config(OSSL_LIB_CTX* library, const char* file, const char* section,
                        unsigned long flags) __asm__("__real_CONF_modules_load_file_ex");
int load_openssl_config_if_named(OSSL_LIB_CTX* library, const char* file, const char* section,
                                 unsigned long flags) __asm__("__wrap_CONF_modules_load_file_ex");

int load_openssl_config_if_named(OSSL_LIB_CTX* library, const char* file, const char* section,
                                 unsigned long flags) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): OpenSSL reads it likewise
  const bool is_named = file != nullptr || std::getenv("OPENSSL_CONF") != nullptr;
  return is_named ? load_openssl_config(library, file, section, flags) : 1;
}
