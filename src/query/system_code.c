#include "query/system_code.h"

#include "base/file.h"
#include "base/text.h"

bool is_system_path(const char *path)
{
	static const char *const folders[] = {"/lib/", "/lib32/", "/lib64/",
					      "/bin/", "/sbin/",  "/usr/"};
	array_each(folder, folders)
		if (text_starts_with(path, *folder))
			return !text_starts_with(path, "/usr/local/") &&
			       !text_starts_with(path, "/usr/src/");
	return false;
}

/* Templates and inline functions of a standard library are compiled into the user's module. */
static bool is_standard_source(const char *path)
{
	static const char *const folders[] = {"/usr/include/", "/usr/lib/", "/rustc/",
					      "/usr/src/rustc-"};
	array_each(folder, folders)
		if (text_starts_with(path, *folder))
			return true;
	return strstr(path, "/include/c++/") != NULL;
}

bool is_runtime_module(const char *path)
{
	static const char *const names[] = {"libjvm.so",	"libjli.so",
					    "libjava.so",	"libjimage.so",
					    "libnet.so",	"libnio.so",
					    "libzip.so",	"libverify.so",
					    "libmanagement.so", "libmanagement_ext.so",
					    "libinstrument.so", "libextnet.so",
					    "libsunec.so",	"libjsvml.so",
					    "libsimdsort.so",	"libsyslookup.so"};
	array_each(name, names)
		if (text_equal(path_base_name(path), *name))
			return true;
	return false;
}

bool is_of_dotnet(enum object_kind kind, const char *path)
{
	static const char *const assemblies[] = {
		"System.",	     "Microsoft.AspNetCore.", "Microsoft.Extensions.",
		"Microsoft.CSharp.", "Microsoft.Win32.",      "FSharp.Core."};
	static const char *const libraries[] = {"libclrjit.so",	 "libclrgc",	     "libcoreclr",
						"libhostfxr.so", "libhostpolicy.so", "libSystem.",
						"hostfxr.dll",	 "hostpolicy.dll",   "dotnet.exe"};
	const char *name = path_base_name(path);
	array_each(prefix, assemblies)
		if (object_is_method(kind) && text_starts_with(name, *prefix))
			return true;
	array_each(prefix, libraries)
		if (text_starts_with(name, *prefix))
			return true;
	return strstr(path, "/shared/Microsoft.") || text_equal(name, "dotnet");
}

bool is_system_code(enum object_kind kind, const char *module_path, const char *source_path)
{
	if (kind == OBJECT_KERNEL || kind == OBJECT_VDSO || is_runtime_module(module_path) ||
	    is_of_dotnet(kind, module_path) || text_ends_with(module_path, "/libattune-offload.so"))
		return true;
	/* A program is what the user asked about, wherever it is installed. */
	bool is_library =
		text_ends_with(module_path, ".so") || strstr(path_base_name(module_path), ".so.");
	return (is_library && is_system_path(module_path)) ||
	       (source_path && is_standard_source(source_path));
}
