/* Loads a JVM and runs a scene on its own first thread. Usage: embedder LIBJVM OPTION */
#include <dlfcn.h>
#include <jni.h>

static __attribute__((noinline)) void run_scene(JNIEnv *java)
{
	jclass class = (*java)->FindClass(java, "scenes/Work");
	(*java)->CallStaticVoidMethod(java, class,
				      (*java)->GetStaticMethodID(java, class, "spin", "(D)V"), 0.5);
	(*java)->ExceptionDescribe(java);
}

int main(int count, char **arguments)
{
	typeof(JNI_CreateJavaVM) *create =
		count == 3 ? dlsym(dlopen(arguments[1], RTLD_NOW), "JNI_CreateJavaVM") : NULL;
	JavaVM *machine;
	JNIEnv *java;
	if (!create ||
	    create(&machine, (void **)&java,
		   &(JavaVMInitArgs){JNI_VERSION_1_8, 1, &(JavaVMOption){arguments[2]}}) != JNI_OK)
		return 1;
	run_scene(java);
	return (*machine)->DestroyJavaVM(machine);
}
