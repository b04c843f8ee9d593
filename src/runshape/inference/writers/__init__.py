"""The profiles that clang, GCC and BOLT read."""
