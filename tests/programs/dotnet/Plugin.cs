namespace Plugins;

/// <summary>Is compiled once for each way of loading it.</summary>
public static class Plugin
{
    public static long Run(int count)
    {
        long value = count;
        for (int i = 0; i < count; i++)
        {
            value = (value * value % 1000003) + i; // the plugin's line
        }
        return value;
    }
}
