import java.io.PrintWriter;
import java.io.Writer;
import java.util.spi.ToolProvider;

/** Runs javap in this process until it fails. The arguments are javap's own. */
public class Disassembling {
    public static void main(String[] arguments) {
        PrintWriter nowhere = new PrintWriter(Writer.nullWriter());
        ToolProvider javap = ToolProvider.findFirst("javap").orElseThrow();
        int status = 0;
        while (status == 0) {
            status = javap.run(nowhere, nowhere, arguments);
        }
        System.exit(status);
    }
}
