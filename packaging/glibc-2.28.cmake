# A toolchain file: this machine's compiler and archives, with the glibc in $CAUSEWAY_SYSROOT.
# That glibc's libc_nonshared.a has the stat() that Debian 12's archives call.
set(CMAKE_C_FLAGS_INIT "--sysroot=$ENV{CAUSEWAY_SYSROOT} -idirafter /usr/include")
string(APPEND CMAKE_C_FLAGS_INIT " -idirafter /usr/include/x86_64-linux-gnu")
# Debian's compiler would look in the machine's own folders first.
string(APPEND CMAKE_C_FLAGS_INIT " -B$ENV{CAUSEWAY_SYSROOT}/usr/lib64")
set(CMAKE_ASM_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")
set(CMAKE_LIBRARY_ARCHITECTURE x86_64-linux-gnu)
set(RT_LIBRARY rt CACHE STRING "")
