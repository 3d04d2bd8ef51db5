import java.util.Arrays;
import javax.tools.ToolProvider;

/** Runs javac in this process. The arguments are the number of rounds, and then javac's own. */
public class Compiling {
    public static void main(String[] arguments) {
        String[] options = Arrays.copyOfRange(arguments, 1, arguments.length);
        for (int round = Integer.parseInt(arguments[0]); round > 0; round--) {
            if (ToolProvider.getSystemJavaCompiler().run(null, null, null, options) != 0) {
                System.exit(1);
            }
        }
    }
}
